"""Declares and parses the commands' arguments. Values stay text here, and are checked where those from Python are."""

import sys
from argparse import Action, ArgumentParser, Namespace, RawDescriptionHelpFormatter
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, NoReturn

from stream_priors import __version__
from stream_priors.errors import UsageError
from stream_priors.messages import flag
from stream_priors.render.output import OUTPUT_FORMATS
from stream_priors.render.report import terminal_width
from stream_priors.rules.options import SECTIONS, Labelling, list_options

FREE_TEXT = ("--missing", "--map", "--classes", "--label-separator", "--null")  # their values may start with a dash
RESULT_HELP = "a JSON file, a glob, a URL, or - for stdin"
SHIELD = "\0"  # goes before a value to hide its leading dash from argparse; no real argument holds this character


def make_formatter(prog: str) -> RawDescriptionHelpFormatter:
    return RawDescriptionHelpFormatter(prog, max_help_position=28, width=min(terminal_width(sys.stdout) or 80, 120) - 1)


class Parser(ArgumentParser):
    """A parser that raises `UsageError` in place of exiting. Add arguments to its groups, never to the parser itself.

    An argument that is added to a parser itself makes argparse build a help formatter, which loads `dataclasses` and
    `inspect`. That would be a seventh of a small run.
    """

    def __init__(self, prog: str, usage: str, description: str, epilog: str) -> None:
        super().__init__(
            prog,
            f"{prog} {usage}",
            description,
            epilog,
            formatter_class=make_formatter,
            add_help=False,
            allow_abbrev=False,
        )
        # These replace the type and the action of every argument that names none of its own.
        self.register("type", None, lambda value: value.removeprefix(SHIELD))
        self.register("action", None, StoreOnce)
        self.positionals = self.add_argument_group("positional arguments")
        self.options = self.add_argument_group("options")
        self.options.add_argument("-h", "--help", action="help", help="show this help message and exit")

    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message}; see '{self.prog} --help'")


class StoreOnce(Action):
    """Stores an option's value, and refuses a second one. By default argparse silently keeps the last."""

    def __call__(self, parser: ArgumentParser, namespace: Namespace, value: object, _: str | None = None) -> None:
        if getattr(namespace, self.dest) is not self.default:
            parser.error(f"{self.option_strings[-1]} is given twice")
        setattr(namespace, self.dest, value)


def add_section(parser: Parser, keywords: type) -> None:
    """Add the options that the TypedDict `keywords` declares, under its docstring as a heading."""
    group = parser.add_argument_group(keywords.__doc__)
    if keywords is Labelling:
        group.add_argument("-l", "--label", metavar="COL", help="a column, a struct field (a.b) or a partition key")
    for name, option in list_options(keywords).items():
        if option.metavar is None:
            group.add_argument(flag(name), action="store_true", default=None, help=option.help)
        elif option.repeats:
            group.add_argument(flag(name), action="append", metavar=option.metavar, help=f"{option.help} (repeats)")
        else:
            group.add_argument(flag(name), metavar=option.metavar, help=option.help)


def add_estimate_options(parser: Parser) -> None:
    parser.positionals.add_argument(
        "sources", nargs="+", metavar="SOURCE", help="a file, folder, glob or URL; - for stdin"
    )
    for section in SECTIONS:
        add_section(parser, section)


def add_merge_options(parser: Parser) -> None:
    from stream_priors.results.merge import MergeKeywords

    parser.positionals.add_argument("results", nargs="+", metavar="RESULT", help=f"of estimate or merge: {RESULT_HELP}")
    add_section(parser, MergeKeywords)


def add_compare_options(parser: Parser) -> None:
    from stream_priors.results.drift.compare import CompareKeywords

    parser.positionals.add_argument("baseline", metavar="BASELINE", help=f"the earlier result: {RESULT_HELP}")
    parser.positionals.add_argument(
        "current", nargs="?", metavar="CURRENT", help="the later result; optional with --each"
    )
    add_section(parser, CompareKeywords)


def add_check_options(parser: Parser) -> None:
    from stream_priors.results.check import CheckKeywords

    parser.positionals.add_argument("result", metavar="RESULT", help=RESULT_HELP)
    add_section(parser, CheckKeywords)


def add_correct_options(parser: Parser) -> None:
    from stream_priors.results.correct.correction import CORRECT_SECTIONS

    parser.positionals.add_argument(
        "result", metavar="RESULT", help=f"the counts of a model's predictions: {RESULT_HELP}"
    )
    for section in CORRECT_SECTIONS:
        add_section(parser, section)


def add_sql_options(parser: Parser) -> None:
    parser.positionals.add_argument(
        "query", metavar="QUERY", help="DuckDB SQL, with priors, scan_priors and table_priors"
    )


def add_output_options(parser: Parser) -> None:
    add = parser.add_argument_group("output").add_argument
    add(
        "--format",
        choices=OUTPUT_FORMATS,
        metavar="FORMAT",
        help="table (the default), json, csv, parquet, html, svg or png",
    )
    add("-o", "--output", metavar="FILE", help="write to a file or a bucket, in the format of the suffix")
    add("--top", default="40", metavar="N", help="how many classes the table shows; 0 for all (default: 40)")
    add("-q", "--quiet", action="store_true", help="show no progress and no warnings")


class Command(NamedTuple):
    """A subcommand's help, and the function that adds its arguments to a parser."""

    usage: str
    purpose: str
    add_options: Callable[[Parser], None]
    examples: tuple[str, ...]


COMMANDS = {
    "estimate": Command(
        "SOURCE... --label COL",
        "Count the labels in files or tables, and give their priors.",
        add_estimate_options,
        (
            "tickets.parquet --label topic",
            "lake/ -l topic --by region --alpha 1 -o priors.json",
            "lake/ -l topic --where 'day >= 2026-01-02'",
            "events.jsonl -l 'score >= 0.5' --by 'day(ts)'",
            "train/ -l ner_tags --lists items",
        ),
    ),
    "merge": Command(
        "RESULT...", "Add up the counts of several results.", add_merge_options, ("eu.json us.json -o all.json",)
    ),
    "compare": Command(
        "BASELINE [CURRENT]",
        "Test results for drift. Exits with status 3 if there is any.",
        add_compare_options,
        ("monday.json tuesday.json", "by-day.json --each day --since 2026-01-14"),
    ),
    "check": Command(
        "RESULT",
        "Hold a result to a contract. Exits with status 3 on a breach.",
        add_check_options,
        ("today.json --min-count 100 --same-classes usual.json",),
    ),
    "correct": Command(
        "RESULT --sample SOURCE --truth COL",
        "Estimate the true priors of data that a model has labelled.",
        add_correct_options,
        ("predicted.json --sample checked.csv --truth label", "predicted.json --validation test.csv --truth label"),
    ),
    "sql": Command(
        "QUERY",
        "Run one DuckDB query with the priors functions.",
        add_sql_options,
        ("\"FROM scan_priors('lake/', 'topic')\"",),
    ),
}


def format_examples(*names: str) -> str:
    lines = [f"  stream-priors {name} {example}" for name in names for example in COMMANDS[name].examples]
    return "\n".join(["examples:", *lines])


def make_command_parser(name: str) -> Parser:
    command = COMMANDS[name]
    parser = Parser(f"stream-priors {name}", f"{command.usage} [options]", command.purpose, format_examples(name))
    command.add_options(parser)
    add_output_options(parser)
    parser.set_defaults(command=name)
    return parser


def make_program_parser() -> Parser:
    """Return the parser for a call that names no command, which offers only --help and --version."""
    commands = "\n".join(f"  {name:10}{command.purpose}" for name, command in COMMANDS.items())
    description = f"Class priors over label data too big for memory.\n\ncommands:\n{commands}"
    statuses = "exit status: 0 done, 1 bad data or I/O, 2 bad usage, 3 alarm, 130 interrupted"
    parser = Parser("stream-priors", "COMMAND ...", description, f"{format_examples(*COMMANDS)}\n\n{statuses}")
    parser.options.add_argument("--version", action="version", version=f"stream-priors {__version__}")
    return parser


def parse(argv: Sequence[str]) -> Namespace:
    """Parse the program's arguments. To save time, only the parser of the command that they name is built."""
    if argv and argv[0] in COMMANDS:
        return make_command_parser(argv[0]).parse_intermixed_args(list(shield_values(argv[1:])))
    parser = make_program_parser()
    parser.parse_known_args(argv)
    found = f"{argv[0]!r} is not a command" if argv else "a command is needed"
    parser.error(f"{found}: choose from {', '.join(COMMANDS)}")


def shield_values(argv: Sequence[str]) -> Iterator[str]:
    """Yield the arguments, with SHIELD before values that argparse would take for options, as in `--classes -1,1`."""
    arguments = iter(argv)
    for argument in arguments:
        option, equals, value = argument.partition("=")
        if argument == "--":
            yield from (SHIELD + rest for rest in arguments)
        elif option not in FREE_TEXT:
            starts_with_sql_comment = argument.startswith("--") and "\n" in option
            yield SHIELD + argument if starts_with_sql_comment else argument
        elif equals:
            yield from (option, SHIELD + value)
        else:
            yield option
            if (following := next(arguments, None)) is not None:
                is_another_option = following.startswith("--") and following[2:3].isalpha()
                yield following if is_another_option else SHIELD + following
