"""The page to beat: the same queue and store behind Streamlit's own buttons and shortcuts."""

import sys

import streamlit as st

from workbench import Project
from workbench.workflows.labelling.labelling import add_label
from workbench.workflows.labelling.queues import next_to_label

project = st.cache_resource(Project)(sys.argv[1])
(offer,) = next_to_label(project, "rude", "random", labeller="native")
st.chat_message("user").text(offer.trace.question)
st.chat_message("assistant").text(offer.trace.answer)
reason = st.text_input("Reason")
for choice in ("pass", "fail", "skip"):
    arguments = (project, "rude", offer.trace.id, choice, reason)
    st.button(choice, shortcut=choice[0], on_click=add_label, args=arguments, kwargs={"labeller": "native"})
