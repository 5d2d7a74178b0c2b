"""The one way of reading a conversation, whichever tool wrote its messages.

`turns_of` and `exchange` read messages as a list of turns, and `chat_of` splits that list around its answer.
"""

from workbench.formats.traces.messages.chats import RESULTS, Chat, Turn, chat_of, final_reply, kept_in_place
from workbench.formats.traces.messages.envelopes import earlier_turns, turns_of
from workbench.formats.traces.messages.exchanges import decoded, exchange
from workbench.formats.traces.messages.inputs import input_turns
from workbench.formats.traces.messages.outputs import is_envelope
from workbench.formats.traces.messages.parts import without_reasoning
from workbench.formats.traces.messages.plain import plain_chat
from workbench.formats.traces.messages.printed import is_printed_object
from workbench.formats.traces.messages.speakers import holds_messages, is_chat
from workbench.formats.traces.messages.unread import unread_turn

__all__ = [
    "RESULTS",
    "Chat",
    "Turn",
    "chat_of",
    "decoded",
    "earlier_turns",
    "exchange",
    "final_reply",
    "holds_messages",
    "input_turns",
    "is_chat",
    "is_envelope",
    "is_printed_object",
    "kept_in_place",
    "plain_chat",
    "turns_of",
    "unread_turn",
    "without_reasoning",
]
