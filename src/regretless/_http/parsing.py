"""From a request to an endpoint's ``name``, ``body`` and ``query``, and from its result to a reply.

FastAPI reads the same signatures for the OpenAPI description. Its own handler would take longer
than a whole durable ask, parse JSON loosely, and ignore a body that ``curl -d`` calls a form.
"""

from collections.abc import Callable, Coroutine
from typing import Any, get_type_hints
from urllib.parse import unquote

from fastapi import Request, Response
from fastapi.routing import APIRoute
from pydantic import ValidationError

from regretless._decisions.refusals import at
from regretless._errors import InputError
from regretless._http.replies import as_json, problem, refusal
from regretless._limits import MAX_SERVED_BATCH
from regretless._storage.stores import checked_name


class Route(APIRoute):
    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        endpoint, hints = self.endpoint, get_type_hints(self.endpoint)
        body, query = hints.get("body"), hints.get("query")

        async def handle(request: Request) -> Response:
            scope = request.scope
            given: dict[str, Any] = {}
            try:
                if "name" in hints:
                    given["name"] = name_of(unquote(scope["path_params"]["name"], errors="strict"))
                if body:
                    given["body"] = body.model_validate_json(scope["body"] or b"{}")
                    for unknown in request.query_params if scope["query_string"] else ():
                        raise at(
                            unknown, f"this route takes {unknown!r:.60} in the body, if at all"
                        )
                if query:
                    given["query"] = query.model_validate(dict(request.query_params))
                result = await endpoint(**given)
            except ValidationError as error:
                return _invalid(error)
            except UnicodeDecodeError:
                return problem(422, "a tuner's name must be UTF-8, percent-encoded", "name")
            except InputError as error:
                return refusal(error)
            return result if isinstance(result, Response) else as_json(result)

        return handle


def name_of(given: str, field: str = "name") -> str:
    try:
        return checked_name(given)
    except InputError as error:
        raise at(field, str(error)) from None


def _invalid(error: ValidationError) -> Response:
    """Of a field that may have several types, there is a fault for each. Tell the most exact."""
    faults = error.errors(include_url=False, include_input=False)
    field = _path(faults[0]["loc"])
    alike = [each for each in faults if _path(each["loc"]).startswith(field)]
    fault = next((each for each in alike if not each["type"].endswith("_type")), faults[0])
    field, kind, limit = _path(fault["loc"]), fault["type"], fault.get("ctx", {})
    cause = fault["msg"][0].lower() + fault["msg"][1:]
    if kind == "extra_forbidden":
        cause = "there is no such field"
    elif kind in ("less_than_equal", "greater_than_equal"):
        bound = limit.get("le", limit.get("ge"))
        cause = f"must be at {'most' if 'le' in limit else 'least'} {bound:,.16g}"
    status = 400 if kind == "json_invalid" and not field else 422
    if MAX_SERVED_BATCH in (limit.get("max_length"), limit.get("le")):
        status, cause = 413, f"a request may have at most {MAX_SERVED_BATCH:,} rows"
    return problem(status, f"{field or 'the body'}: {cause}", field or None)


def _path(steps: tuple[int | str, ...]) -> str:
    """Without the steps that name one of a union's types."""
    path = ""
    for step in steps:
        if isinstance(step, int):
            path += f"[{step}]"
        elif not (path and (step in ("str", "bool") or step.startswith(("constrained-", "list[")))):
            path += f".{step:.200}"
    return path.removeprefix(".")
