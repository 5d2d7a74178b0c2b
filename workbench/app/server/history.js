// Makes each click or key press at most one step for the Back button. Left alone, Streamlit adds a step for
// every parameter that a page writes to the URL, and none when a filter changes.
{
  const [push, replace] = [history.pushState.bind(history), history.replaceState.bind(history)];
  let mayStep = false;
  for (const type of ["pointerdown", "keydown"]) addEventListener(type, () => (mayStep = true), true);
  addEventListener("popstate", () => (mayStep = false));

  history.pushState = history.replaceState = (state, title, url) => {
    if (!mayStep || new URL(url, location).href === location.href) return replace(state, title, url);
    mayStep = false;
    push(state, title, url);
  };
}
