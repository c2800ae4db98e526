"""`k8sfix check`: list findings and change nothing."""

import argparse
import sys
from functools import partial

from bot.cli.flags import add_scan_flags, apply_scan_flags
from bot.cli.output import add_format_flag, print_report
from bot.cli.scanning import add_paths, scan


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Exit status: 0 no findings (or only `later` ones), 1 some, 2 error."
    add_paths(parser)
    add_format_flag(parser)
    add_scan_flags(parser)


def main(args: argparse.Namespace) -> int:
    report = scan(args.paths, partial(apply_scan_flags, args))
    print_report(report, args.format, sys.stdout)
    return 0 if report.passes else 1
