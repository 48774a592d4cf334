"""Write the log that the decision beside this file reads: python make_data.py [MEGABYTES]"""

import sys
from pathlib import Path

megabytes = int(sys.argv[1]) if sys.argv[1:] else 1000
folder = Path(__file__).with_name("data")
folder.mkdir(exist_ok=True)
errors = 0
with (folder / "events.log").open("wb") as log:
    for block in range(megabytes):
        failed = [(block + line) % 97 == 0 for line in range(10_000)]
        errors += sum(failed)
        levels = ("ERROR" if one else "INFO" for one in failed)
        lines = (f"{block:06}.{n:04} {level} request served" for n, level in enumerate(levels))
        log.write("".join(f"{line:99}\n" for line in lines).encode())
(folder / "errors.txt").write_text(f"{errors}\n")
print(f"Wrote {megabytes:,} MB to {folder / 'events.log'}")
