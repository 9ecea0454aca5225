"""Tables as users save them: one reader for CSV, TSV, xlsx and Parquet, and one CSV writer."""

from mpcsim.tables.mapping import Column
from mpcsim.tables.reader import read_table
from mpcsim.tables.rows import Table
from mpcsim.tables.writer import write_csv

__all__ = ["Column", "Table", "read_table", "write_csv"]
