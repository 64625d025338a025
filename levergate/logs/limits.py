"""The largest input that is read. Each is far above real use and is checked before the work."""

TEXT_BYTES = 256 * 2**20  # one text file or one archive's arrays, after decompression
EVENT_FILE_BYTES = 64 * 2**30  # event files are streamed, and may hold videos
EVENT_BYTES = 2**30
ROWS = 5_000_000  # in one file
COLUMNS = 50_000
LINES_ABOVE_HEADER = 100
JSON_DEPTH = 32
FOLDER_DEPTH = 32
FILES = 200_000  # files and folders under one arm
RUNS = 20_000  # in one file
