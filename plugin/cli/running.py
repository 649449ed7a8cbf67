"""Runs one command, and turns whatever it raises into a message and an exit code."""

import logging

from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.base.secrets import MaskingFormatter
from leadline.plugin.cli import output


def log_to_stderr() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(MaskingFormatter("%(levelname)s: %(message)s"))
    logging.basicConfig(level=logging.WARNING, handlers=[handler])


def run_command(arguments: list[str]) -> int:
    if arguments[:2] == ["context", "--"]:
        # pnpm hands the `--` of `pnpm run barry -- resume` on to the script.
        arguments = ["context", *arguments[2:]]
    arguments = output.take_json_flag(arguments)
    try:
        if arguments[:1] == ["context"]:
            # These commands do not pass through Typer, which would double their start-up.
            from leadline.plugin.cli.context.dispatch import dispatch

            return dispatch(arguments[1:])
        from leadline.plugin.cli.parsing import invoke

        return invoke(arguments)
    except LeadlineError as error:
        return output.fail(str(error))
    except KeyboardInterrupt:
        return output.fail("Stopped.", 130)
    except BrokenPipeError:
        return output.FAILED
    except Exception as error:
        logging.getLogger(__name__).exception("Leadline failed")
        return output.fail(f"Leadline failed: {type(error).__name__}: {error}")
