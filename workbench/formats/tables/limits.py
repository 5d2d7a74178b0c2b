"""How much a file may hold. Past a limit, it is refused before it is read further."""

MB = 1 << 20
RECORD_SIZE = 16 * MB  # one line of a text file
NESTING = 100  # lists and objects inside each other
WHOLE_FILE_SIZE = 512 * MB  # unpacked, for the kinds that may have to be held whole: JSON and workbooks
PACKING_RATIO = 500  # unpacked size over packed size, beyond the first 32 MB
SHEET_CELLS = 50_000_000  # a sheet's rows times its columns, empty ones included


def unpacked_size(packed: int) -> int:
    return 32 * MB + PACKING_RATIO * packed
