"""What one frame may hold. Anything past these is refused before it costs time or memory."""

LARGEST_FRAME_BYTES = 16 * 2**20
LARGEST_RECORD_BYTES = 20 * 2**20  # room for the largest frame, with its key and headers
MOST_FRAME_SAMPLES = 2**22  # over all axes
DEEPEST_JSON = 32
LONGEST_SENSOR_ID = 256  # characters
LONGEST_NOTE = 1000  # characters, of an operator's command
MOST_AXES = 3
LONGEST_AXIS_NAME = 64
LOWEST_RATE = 90.0  # a phone that is set to 100 Hz may give a little less
HIGHEST_RATE = 1_000_000.0
HIGHEST_RPM = 1_000_000.0
LARGEST_SAMPLE = 1e15  # a look's sum of squares then still fits in float32
LATEST_TIME = 253_370_764_800.0  # 9999-01-01, so that every time in a frame can be written in RFC 3339
