"""`python -m ptmess` fits the bundled colon data; `python -m ptmess app model.ptmess` serves a model's calculator."""

import argparse
import socket
import sys

import ptmess


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("python -m ptmess", description="Without a command, fit the bundled colon data.")
    app = parser.add_subparsers(dest="command").add_parser("app", help="serve a saved model as a calculator")
    app.add_argument("model", help="a file that Fit.save wrote")
    app.add_argument("--host", default="127.0.0.1", help="the address to listen on; by default this computer alone")
    app.add_argument("--port", type=int, default=8000)
    app.add_argument("--title")
    app.add_argument("--label", nargs=2, action="append", metavar=("NAME", "TEXT"), help="for a column or an event")
    app.add_argument("--time-unit", help="in the plural, as in years")
    app.add_argument("--horizon", type=float, help="how far the page first looks ahead")
    return parser


def _serve(given: argparse.Namespace) -> None:
    texts = {"title": given.title, "labels": dict(given.label or ()), "time_unit": given.time_unit}
    app = ptmess.load(given.model).app(horizon=given.horizon, **texts)
    try:
        listener = socket.create_server((given.host, given.port))
    except (OSError, OverflowError) as error:
        sys.exit(f"Cannot listen on {given.host}:{given.port}: {error}. Choose another with --port or --host.")
    import uvicorn

    print(f"Serving on http://{given.host}:{listener.getsockname()[1]}. Press Ctrl-C to stop.", flush=True)
    uvicorn.Server(uvicorn.Config(app, log_level="warning")).run([listener])


def main() -> None:
    given = _parser().parse_args()
    if given.command is None:
        print(ptmess.fit("Surv(rtime, recur) + Surv(dtime, death) ~ .", ptmess.datasets.load_colon()).summary())
        return
    try:
        _serve(given)
    except (ptmess.PtmessError, OSError) as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        pass


if __name__ == "__main__":
    main()
