"""OpenAI's chat protocol, in which each collection is a model."""

from citewell.api.chat.routes import router

__all__ = ["router"]
