"""Compares the ABI in one folder with the baseline in another: check_abi.py BASELINE CURRENT"""

import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree


def sized_structs(corpus: ElementTree.ElementTree) -> list[ElementTree.Element]:
    """The structs that begin with their size, and so may grow."""
    return [
        struct
        for struct in corpus.iterfind(".//class-decl")
        if struct.find("data-member[1]/var-decl[@name='size']") is not None
    ]


def write_without_growth(baseline: Path, current: Path, trimmed: Path) -> None:
    """Cuts each sized struct back to its old length.

    abidiff's own suppression for members added at the end hides other changes to the same struct.
    """
    old_bits = {
        struct.attrib["name"]: int(struct.attrib["size-in-bits"])
        for struct in sized_structs(ElementTree.parse(baseline))
    }
    corpus = ElementTree.parse(current)
    structs = sized_structs(corpus)
    if not structs:
        sys.exit("The library has no debugging information: build it with -g")
    for struct in structs:
        bits = int(struct.attrib["size-in-bits"])
        bits = min(bits, old_bits.get(struct.attrib["name"], bits))
        struct.set("size-in-bits", str(bits))
        for member in struct.findall("data-member"):
            if int(member.attrib["layout-offset-in-bits"]) >= bits:
                struct.remove(member)
    corpus.write(trimmed)


def main(baseline: Path, current: Path) -> None:
    trimmed = current / "trimmed.abi"
    write_without_growth(baseline / "libqrl.abi", current / "libqrl.abi", trimmed)
    command = ["abidiff", "--no-added-syms", str(baseline / "libqrl.abi"), str(trimmed)]
    differs = subprocess.run(command).returncode != 0

    old, new = (
        (folder / "constants.txt").read_text().splitlines() for folder in (baseline, current)
    )
    lost = [constant for constant in old if constant not in new]
    for constant in lost:
        print(f"No longer true: {constant}")
    if differs or lost:
        sys.exit("The ABI is incompatible with the baseline")
    print("The ABI is compatible with the baseline")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
