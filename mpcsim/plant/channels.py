"""The columns of a block of 1 Hz samples. A stopped rig and a logger dropout both read zero."""

SPEED, FORCE, TORQUE, RATE, STROKE, CURRENTS = range(6)

# One `current_a` column for each motor follows these.
CHANNELS = ("speed_rpm", "force_kn", "torque_knm", "rate_m_h", "stroke_m")
