"""The one way of reading a conversation, whichever tool wrote its messages.

`turns_of` and `exchange` read messages as a list of turns, and `chat_of` splits that list around its answer.
"""

from workbench.formats.traces.messages.chats import Chat, Turn, chat_of, final_reply
from workbench.formats.traces.messages.envelopes import earlier_turns, turns_of
from workbench.formats.traces.messages.exchanges import decoded, exchange
from workbench.formats.traces.messages.parts import without_reasoning
from workbench.formats.traces.messages.plain import plain_chat
from workbench.formats.traces.messages.speakers import holds_messages, is_chat
from workbench.formats.traces.messages.unread import unread_turn

__all__ = [
    "Chat",
    "Turn",
    "chat_of",
    "decoded",
    "earlier_turns",
    "exchange",
    "final_reply",
    "holds_messages",
    "is_chat",
    "plain_chat",
    "turns_of",
    "unread_turn",
    "without_reasoning",
]
