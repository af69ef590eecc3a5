"use strict";

// Children that are strings become text nodes, so nothing a model or a user wrote is ever parsed.
function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

function html(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

function svg(tag, attributes = {}, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

function byId(id) {
  return document.getElementById(id);
}

// A button under data-choice="x", or a list with it, shows the parts whose data-x is its value.
for (const control of document.querySelectorAll("[data-choice] button, select[data-choice]")) {
  control.addEventListener(control.matches("select") ? "change" : "click", () => {
    const { choice } = control.closest("[data-choice]").dataset;
    const top = control.getBoundingClientRect().top;
    for (const other of document.querySelectorAll(`[data-choice="${choice}"] button`)) {
      other.setAttribute("aria-pressed", other.value === control.value);
    }
    for (const part of document.querySelectorAll(`[data-${choice}]`)) {
      part.hidden = part.dataset[choice] !== control.value;
    }
    scrollBy(0, control.getBoundingClientRect().top - top);
  });
}
