"""The four ways in which providers spell a request and a reply. Nothing here does I/O."""

from tournament.council.wires import anthropic, gemini, openai, responses
from tournament.council.wires.base import Wire

WIRES: dict[str, Wire] = {
    "anthropic": anthropic,
    "gemini": gemini,
    "openai": openai,
    "responses": responses,
}
