// Helpers for making elements.

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const kbd = (key) => element("kbd", { ariaHidden: true }, key[0].toUpperCase() + key.slice(1));
