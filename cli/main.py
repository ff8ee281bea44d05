"""The `riverwq` command: its arguments, and its exit status."""

import argparse
import os
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from cli import commands
from schemas import TARGET_NAMES
from schemas.errors import RiverwqError
from schemas.records import DECISIONS
from schemas.text import printable


def main(argv: Sequence[str] | None = None) -> int:
    # Redirected output would otherwise take the locale's encoding, which may have no µ and no Cyrillic.
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    arguments = _parser().parse_args(argv)
    try:
        arguments.command(arguments)
        sys.stdout.flush()
    except BrokenPipeError:  # as with `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (RiverwqError, OSError) as error:
        print(f"riverwq: {printable(str(error))}", file=sys.stderr)
        return getattr(error, "exit_status", 1)
    except KeyboardInterrupt:
        print("riverwq: stopped. Nothing that was stored is lost.", file=sys.stderr)
        return 130
    return 0


def _whole_number(least: int, most: int = 2**31 - 1) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not (text.isdecimal() and least <= int(text) <= most):
            raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from {least} to {most}")
        return int(text)

    return parse


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object) -> None:
        from importlib.metadata import version

        print(f"riverwq {version('riverwq')}")
        parser.exit()


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="riverwq", description="River lab results in; a validated warehouse, WQI, models and a report out."
    )
    parser.add_argument("-w", "--workspace", default=".", metavar="DIR", help="the workspace (default: this folder)")
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")

    def add(command: Callable[[argparse.Namespace], None], about: str) -> argparse.ArgumentParser:
        sub = subparsers.add_parser(command.__name__, help=about, description=about[0].upper() + about[1:] + ".")
        sub.add_argument("-w", "--workspace", default=argparse.SUPPRESS, metavar="DIR", help="the workspace")
        sub.set_defaults(command=command)
        return sub

    def add_source(sub: argparse.ArgumentParser) -> None:
        sub.add_argument("--source", metavar="NAME", help="read with [sources.NAME] of riverwq.toml")

    def add_format(sub: argparse.ArgumentParser, about: str) -> None:
        sub.add_argument("--format", choices=["table", "csv"], default="table", help=about)

    def add_targets(sub: argparse.ArgumentParser) -> None:
        sub.add_argument(
            "--target", dest="targets", action="append", choices=TARGET_NAMES, help="only this one; may be repeated"
        )

    sub = add(commands.demo, "make a workspace with a synthetic river, and run everything")
    sub.add_argument("folder", nargs="?", metavar="DIR", help="default: riverwq-demo")

    sub = add(commands.init, "make a workspace with commented settings")
    sub.add_argument("folder", nargs="?", metavar="DIR")

    sub = add(commands.check, "show how a file would be read, and store nothing")
    sub.add_argument("file", type=Path, metavar="FILE")
    add_source(sub)
    add_format(sub, "csv prints the accepted values alone")

    sub = add(commands.run, "the monthly flow: read what has arrived, train what is due, predict and publish")
    sub.add_argument("files", nargs="*", type=Path, metavar="FILE", help="files to read beside those in the inbox")
    add_source(sub)
    sub.add_argument("--month", metavar="YYYY-MM", help="the run's month (default: this one)")
    sub.add_argument(
        "--retrain", action=argparse.BooleanOptionalAction, help="train now, or not at all (default: when due)"
    )

    sub.add_argument(
        "--confirm-rules",
        action="store_true",
        help="read stored files again although their blocks have left the settings",
    )

    sub = add(commands.review, "release a held reading, take out an accepted one, close a held one, or undo a decision")
    sub.add_argument("decision", choices=DECISIONS)
    sub.add_argument("reading_ids", nargs="+", metavar="READING_ID", help="from `readings` or held_values.csv")
    sub.add_argument("--reason", required=True, metavar="TEXT")
    sub.add_argument("--by", metavar="NAME", help="who decided (default: your login name)")

    sub = add(commands.edition, "rebuild a past month's warehouse and report as they were published")
    sub.add_argument("month", metavar="YYYY-MM")
    sub.add_argument("--out", type=Path, required=True, metavar="DIR")

    sub = add(commands.report, "write a year's state of the river, as report.html")
    sub.add_argument("--year", type=_whole_number(1800, 2199), required=True, metavar="YYYY")
    sub.add_argument("--out", type=Path, metavar="DIR", help="default: report-YYYY")

    add(commands.status, "the workspace at a glance")

    sub = add(commands.sql, "a read-only query of the published warehouse")
    sub.add_argument("query", metavar="QUERY")
    add_format(sub, "csv prints every row")

    sub = add(commands.serve, "Prefect's server, its dashboard and the monthly schedule")
    sub.add_argument("--port", type=_whole_number(1, 65535), default=4200, help="on 127.0.0.1 (default: 4200)")

    add_targets(add(commands.retrain, "train and rank now"))

    sub = add(commands.backfill, "replay past months as if live, leaving the live champions alone")
    sub.add_argument("--from", dest="first", required=True, metavar="YYYY-MM")
    sub.add_argument("--to", dest="last", required=True, metavar="YYYY-MM")
    add_targets(sub)

    sub = add(commands.promote, "pin a champion, roll one back, or unpin it")
    sub.add_argument("target", choices=TARGET_NAMES)
    how = sub.add_mutually_exclusive_group(required=True)
    how.add_argument("model", nargs="?", metavar="MODEL", help="a model of the leaderboard, to refit and pin")
    how.add_argument("--rollback", action="store_true", help="serve and pin the stored champion before this one")
    how.add_argument("--unpin", action="store_true", help="let the next training choose again")

    sub = add(commands.withdraw, "take a delivery back")
    sub.add_argument("file", metavar="FILE", help="the file, its name, or the start of its delivery_id")
    sub.add_argument("--undo", action="store_true", help="bring a withdrawn delivery back")

    sub = add(commands.study, "run a paper's whole study: tables, figures and report.html")
    sub.add_argument("paper", choices=["ec", "wqi"], help="ec: Melesse et al. 2020; wqi: Masood et al. 2023")
    sub.add_argument("files", nargs="+", type=Path, metavar="FILE")
    sub.add_argument("--out", type=Path, metavar="DIR", help="default: study-ec or study-wqi")
    sub.add_argument("--seed", type=_whole_number(0), default=0, metavar="N")
    sub.add_argument(
        "--repeats", type=_whole_number(1, 100), default=1, metavar="N", help="medians over this many seeds"
    )
    sub.add_argument("--tune", action="store_true", help="run the paper's parameter search")
    sub.add_argument("--as-published", action="store_true", help="keep impossible values, and use the `paper` profile")
    sub.add_argument("--station", dest="stations", action="append", metavar="ID", help="only this one; may be repeated")
    add_source(sub)
    return parser
