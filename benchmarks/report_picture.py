"""Takes the README's picture of the report's first screen.

python benchmarks/report_picture.py [--page reports/index.html] [--out docs/report.png]
"""

import argparse
import shutil
from pathlib import Path

from playwright.sync_api import sync_playwright

WIDTH = 1280


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--page", type=Path, default=Path("reports/index.html"))
    parser.add_argument("--out", type=Path, default=Path("docs/report.png"))
    parser.add_argument("--height", type=int, default=900, help="the most; it ends on a whole row")
    args = parser.parse_args()
    if not args.page.is_file():
        parser.error(f"there is no {args.page}: run `pytest gates/`")
    with sync_playwright() as playwright:
        chromium = shutil.which("chromium") or shutil.which("chromium-browser")
        tab = playwright.chromium.launch(executable_path=chromium).new_page(
            viewport={"width": WIDTH, "height": args.height}, device_scale_factor=1.5
        )
        tab.goto(args.page.resolve().as_uri())
        ends = tab.locator(".ledger tbody tr").evaluate_all(
            "rows => rows.map(row => row.getBoundingClientRect().bottom + 1)"
        )
        height = max((end for end in ends if end <= args.height), default=args.height)
        tab.screenshot(path=args.out, clip={"x": 0, "y": 0, "width": WIDTH, "height": height})


if __name__ == "__main__":
    main()
