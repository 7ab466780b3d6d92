"""What is measured, in which shapes, and the goals."""

import os
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Shape:
    title: str
    #: Zero stands for the current-thread flavour.
    workers: int
    scale: int = 1

    def arguments(self) -> list[str]:
        return ["--workers", str(self.workers), "--scale", str(self.scale)]


CORES = len(os.sched_getaffinity(0))

SHAPES = {
    "standard": Shape("2 workers", 2),
    "one": Shape("1 worker", 1),
    "current": Shape("current thread", 0),
    "eight": Shape("8 workers", 8),
    "many": Shape("64 workers", 64),
    "cores": Shape("every core", CORES, scale=max(1, CORES // 2)),
    "tenfold": Shape("10 × the load", 2, scale=10),
}


@dataclass(frozen=True)
class Row:
    name: str
    title: str
    #: The most that tokaido's figure may be, as a share of tokio's. A count has to be 0.
    goal: float
    #: Only a throughput has to use no more CPU time than tokio.
    kind: Literal["throughput", "time", "bytes", "count"] = "throughput"
    #: Whether the number of its tasks, timers or connections can grow.
    scales: bool = False
    standard_only: bool = False

    def runs_in(self, shape: str) -> bool:
        if shape == "standard":
            return True
        if self.standard_only:
            return False
        return self.scales or SHAPES[shape].scale == 1


ROWS = [
    Row("spawn", "spawn and join, from a worker", 0.33, scales=True),
    Row("spawn_outside", "spawn and join, from `block_on`", 0.42, scales=True),
    Row("yield", "`yield_now`, 200 tasks", 0.7, scales=True),
    Row("oneshot", "spawn, answer on a oneshot", 0.6, scales=True),
    Row("mpsc", "bounded mpsc, 4 producers", 0.5, scales=True),
    Row("broadcast", "broadcast, 8 readers", 0.8, scales=True),
    Row("mutex", "`Mutex`, 8 tasks", 0.7, scales=True),
    Row("rwlock", "`RwLock` reads, 4 tasks", 0.5, scales=True),
    Row("timeout_ready", "`timeout` around a ready future", 0.6),
    Row("timer_cancel", "arm and cancel a timer, 4 tasks", 0.25, scales=True),
    Row("sleep_lateness", "lateness of a 1 ms sleep", 0.03, "time"),
    Row("tcp_echo", "TCP echo, 1 connection", 0.85),
    Row("tcp_echo_idle", "TCP echo beside 8,192 idle sockets", 0.85, standard_only=True),
    Row("tcp_echo_64", "TCP echo, 64 connections", 0.9, scales=True),
    Row("udp", "UDP round trip, 1 KiB", 0.9),
    Row("pipe", "pipe round trip, 1 byte", 0.85),
    Row("pipe_pair", "make and drop a pipe pair", 0.7),
    Row("spawn_blocking", "`spawn_blocking` round trip", 0.8),
    Row("file_read", "cached `File` read, 4 KiB", 0.15),
    Row("memory", "memory per sleeping task", 0.6, "bytes", standard_only=True),
    Row("blocked_worker", "timer beside a blocked worker", 0.03, "time", standard_only=True),
    Row("priority", "urgent task among 10,000 busy, p99", 0.05, "time", standard_only=True),
    Row("intervals", "CPU per tick of 10,000 intervals", 1.0, "time", scales=True),
    # The work is the same on any runtime, so this asks for a tie, within the noise.
    Row("cpu_bound", "64 CPU-bound tasks, per task", 1.05, "time", scales=True),
    Row("idle", "wake-ups in an idle second", 0, "count"),
]

#: The most that 64 CPU-bound tasks may take on two workers, as a share of their time on one.
PARALLEL_GOAL = 0.55
#: The most that an operation may cost at ten times the load, as a multiple of its usual cost.
FLATNESS_GOAL = 1.25
