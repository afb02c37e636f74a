"""Prints the table of all benchmarks, or of the topics that are named."""

import argparse
import importlib

from harness import print_rows

TOPICS = (
    "text",
    "artifacts",
    "shardings",
    "composites",
    "raising",
    "shapes",
    "simplify",
    "comparing",
    "interpreter",
    "export",
    "models",
    "backends",
)

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("topics", nargs="*", metavar="TOPIC", help=", ".join(TOPICS))
    topics = parser.parse_args().topics or TOPICS
    if unknown := set(topics) - set(TOPICS):
        parser.error(f"no such topic: {', '.join(sorted(unknown))}")
    print_rows(row for topic in topics for row in importlib.import_module(topic).rows())
