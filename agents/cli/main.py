"""The `co-gym` command. Each subcommand is imported only when it runs, to keep `--help` quick."""

import atexit
import gc
import importlib
import sys
from collections.abc import Sequence

from .arguments import build_parser
from .streams import guarded_streams

USER_MISTAKE, INTERRUPTED = 2, 130


def main(arguments: Sequence[str] | None = None) -> int:
    flags = vars(build_parser().parse_args(arguments))
    from co_gym.errors import InputError
    from co_gym.support.kernels import plain_interrupts
    from co_gym.support.notes import printing_notes

    from .first_use import announcing_compilation

    atexit.register(gc.freeze)  # collecting PyTorch's and Numba's modules at exit is slow
    outputs = [flags.get(name) for name in ("out", "json", "csv", "report")]
    writes_files = any(isinstance(path, str) and path != "-" for path in outputs)
    try:
        with (
            guarded_streams(writes_files),
            printing_notes(),
            announcing_compilation(),
            plain_interrupts(),
        ):
            importlib.import_module(f".{flags.pop('command')}", __package__).run(**flags)
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        return 1
    except (InputError, OSError) as error:
        print("co-gym: error:", " ".join(str(error).split()), file=sys.stderr)
        return USER_MISTAKE
    except KeyboardInterrupt as interrupt:
        print("co-gym: interrupted", *interrupt.args, sep="; ", file=sys.stderr)
        return INTERRUPTED
    return 0
