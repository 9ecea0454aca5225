"""The reaming physics: cutting, wear, string, faults, sensors and costs."""
