"""Makes the inputs of the attention benchmarks from a photograph.

Usage: relax_inputs.py PHOTO.pgm SIDE FOLDER
Writes clean.pgm (the photograph, enlarged to SIDE x SIDE), mask.pgm (scratches), damaged.pgm and
noisy.pgm.
"""

import sys
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Pixels = NDArray[np.float64]
SCRATCHES = 24
SCRATCH_WIDTH = 9
NOISE = 20


def read_pgm(path: Path) -> Pixels:
    content = path.read_bytes()
    width, height = (int(word) for word in content.split(maxsplit=3)[1:3])
    return np.frombuffer(content[-width * height :], np.uint8).reshape(height, width).astype(float)


def write_pgm(path: Path, pixels: Pixels) -> None:
    header = f"P5\n{pixels.shape[1]} {pixels.shape[0]}\n255\n".encode()
    path.write_bytes(header + np.clip(np.rint(pixels), 0, 255).astype(np.uint8).tobytes())


def enlarged(pixels: Pixels, side: int) -> Pixels:
    for _ in range(2):
        places = np.linspace(0, pixels.shape[1] - 1, side)
        pixels = np.array([np.interp(places, np.arange(len(row)), row) for row in pixels]).T
    return pixels


def scratches(side: int, random: np.random.Generator) -> Pixels:
    mask = np.zeros((side, side))
    for _ in range(SCRATCHES):
        start = random.uniform(0, side, 2)
        end = start + random.uniform(-side / 4, side / 4, 2)
        for y, x in np.clip(np.linspace(start, end, side), 0, side).astype(int):
            mask[y : y + SCRATCH_WIDTH, x : x + SCRATCH_WIDTH] = 255
    return mask


def main() -> None:
    side, folder = int(sys.argv[2]), Path(sys.argv[3])
    random = np.random.default_rng(1)
    clean = enlarged(read_pgm(Path(sys.argv[1])), side)
    mask = scratches(side, random)
    write_pgm(folder / "clean.pgm", clean)
    write_pgm(folder / "mask.pgm", mask)
    write_pgm(folder / "damaged.pgm", np.maximum(clean, mask))
    write_pgm(folder / "noisy.pgm", clean + random.normal(0, NOISE, clean.shape))


if __name__ == "__main__":
    main()
