"""Time and peak memory of `heuristic` on large generated instances, and on a tenth of each."""

from common import measure, save

LARGE = {
    "tsp": 15_000,
    "vertex-cover": 10_000,
    "independent-set": 10_000,
    "clique": 10_000,
    "max-cut": 10_000,
    "matching": 10_000,
    "set-cover": 5_000,
}


def main() -> None:
    figures = {}
    for name, large in LARGE.items():
        options = {"family": "barabasi-albert"} if name == "clique" else {}  # its default is dense
        # The tiny size compiles the kernels, and then shows what the libraries alone take.
        for size in (300, 300, large // 10, large):
            figures[f"{name} {size}"] = measure(
                f"(instance,) = make_problem({name!r}, {options}).test_instances(1234, 1, {size})\n"
                f"result = co_gym.solve(instance, 'heuristic', polish={name == 'tsp'})"
            )
    save("large", figures)


if __name__ == "__main__":
    main()
