"""The tables of docs/performance.md, and the README's."""

import statistics

from ..cargo import TOKIO_VERSION
from ..cli import Failure
from . import footprint, losses, programs, report, servers, service
from .results import Results
from .rows import ROWS

COMPARED = ["tokaido", "tokio", "Ratio"]
#: The cases whose cost is stated in absolute terms, and a factor for each figure. A case that
#: measures CPU time runs for a tenth of a second.
PRICES = {
    "polling_every_200_micros.2": ("a loop that sleeps 200 µs at a time, CPU per second", 10),
    "watching_a_blocked_worker.2": ("a task that blocks its worker, CPU per second", 10),
    "fork_join_that_is_seldom_long.2": (
        "four tasks that are usually quick and now take 0.5 ms each, time until all end",
        1,
    ),
}
SOCKET_SERVERS = ["hello", "tonic", "mini_redis", "chat", "echo"]


def service_table(results: Results) -> str:
    lines = [
        [
            row.title,
            f"{row.rate:,}",
            report.amount(row.race(results, "cpu")["tokaido"].median, "time"),
            *service.ratios(results, [row]),
        ]
        for row in service.ROWS
    ]
    lines.append(["**geometric mean**", "", "", *service.ratios(results, service.ROWS)])
    head = ["Route", "Rate", "tokaido's CPU", *service.FIGURES.values(), "One thread's CPU"]
    return f"{report.table(head, lines)}\n\n{service.conditions(results, service.ROWS)}"


def programs_table(results: Results) -> str:
    lines = [[row.title, *report.cells(results[row.name], "time")] for row in servers.ROWS]
    return report.table(["Program", *COMPARED], lines)


def peers_table(results: Results) -> str:
    races = {"TCP echo at saturation, CPU per round trip": results["echo"]}
    for row in service.ROWS:
        if row.route == "hello":
            title = f"{row.title} at {row.rate:,} a second"
            races[f"{title}, CPU per request"] = row.race(results, "cpu")
            races[f"{title}, p99"] = row.race(results, "p99")
    runtimes = ["tokaido", *(it for it in programs.PEERS if it in results["echo"])]
    lines = [
        [title, *(report.share(report.ratio_to_tokio(race, it)) for it in runtimes)]
        for title, race in races.items()
    ]
    return report.table(["Ratio to tokio", *runtimes], lines)


def operations_table(results: Results) -> str:
    lines = [[row.title, *report.cells(results[row.name], row.kind)] for row in ROWS]
    return report.table(["Operation", *COMPARED], lines)


def footprint_table(results: Results) -> str:
    rows = footprint.ROWS.items()
    lines = [[title, *report.cells(results[row], kind)] for row, (title, kind) in rows]
    return report.table(["The echo example", *COMPARED], lines)


def against(case: losses.Case, factor: float = 1) -> str:
    return " against ".join(case.amount(runtime, factor) for runtime in losses.RUNTIMES)


def prices_table(cases: list[losses.Case]) -> str:
    stated = {name.split(".")[0] for name in PRICES}
    for case in cases:
        if case.priced and case.name.split(".")[0] not in stated:
            raise Failure(f"`{case.name}` is priced, so {__file__} has to state its price")
    by_name = {case.name: case for case in cases}
    lines = [[title, against(by_name[name], factor)] for name, (title, factor) in PRICES.items()]
    return report.table(["What costs more", "tokaido against tokio"], lines)


def losses_table(cases: list[losses.Case]) -> str:
    lines = []
    for name, kind in losses.KINDS.items():
        if group := [case for case in cases if case.kind == name and not case.priced]:
            median = statistics.median(case.ratio for case in group)
            worst = max(group, key=lambda case: case.ratio)
            ratios = map(losses.share, [median, worst.ratio])
            lines.append([kind.title, str(len(group)), *ratios, against(worst)])
    return report.table(["Figure", "Programs", "Median ratio", "Worst ratio", "The worst"], lines)


def headline(results: Results, cases: list[losses.Case]) -> str:
    def ratio(name: str) -> str:
        return report.share(report.ratio(results[name]))

    def mean(figure: str) -> str:
        return report.share(service.mean(results, service.ROWS, figure))

    def span(ratios: list[float]) -> str:
        return f"{report.share(min(ratios))} to {report.share(max(ratios))}"

    routes = span([service.mean(results, [row], "cpu") for row in service.ROWS])
    sockets = span([report.ratio(results[name]) for name in SOCKET_SERVERS])
    searched = [case for case in cases if not case.priced]
    worst = max(searched, key=lambda case: case.ratio)
    gains = [
        ["a service at everyday load, CPU per request", f"{mean('cpu')} ({routes} by route)"],
        ["its latency at p50 and p99", f"{mean('p50')} and {mean('p99')}"],
        ["axum serving files from a container's root, CPU per request", ratio("serve_overlay")],
        ["the same from a volume", ratio("serve_dir")],
        ["a TCP proxy, CPU per byte", ratio("proxy")],
        ["a light route beside a heavy one, latency at p99", ratio("light_p99")],
        ["axum, tonic, mini-redis, chat and echo at saturation, CPU per request", sockets],
        [
            f"**the worst** of {len(searched)} small programs that look for a loss",
            f"{losses.share(worst.ratio)} ({losses.KINDS[worst.kind].title} of {against(worst)})",
        ],
    ]
    head = ["Unchanged programs", f"tokaido ÷ tokio {TOKIO_VERSION} (less is better)"]
    return f"{report.table(head, gains)}\n\n{prices_table(cases)}"
