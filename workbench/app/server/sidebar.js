// On a phone the sidebar covers the page, and Streamlit closes it only after a link of its own menu.
addEventListener("click", ({ target }) => {
  if (innerWidth >= 768 || !target.closest("[data-testid=stSidebar] [data-testid=stPageLink]")) return;
  document.querySelector("[data-testid=stSidebarCollapseButton] button").click();
}, true);
