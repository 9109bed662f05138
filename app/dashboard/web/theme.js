// Not a module, so that it runs before the first paint.
{
  const themes = ["system", "light", "dark"];
  const root = document.documentElement;
  root.dataset.theme = "system";
  try {
    root.dataset.theme = localStorage.getItem("theme") ?? "system";
  } catch {
    // The browser blocks storage, so a choice lasts only as long as the page.
  }

  document.addEventListener("DOMContentLoaded", () => {
    const button = /** @type {HTMLElement} */ (document.getElementById("theme"));
    const describe = () => (button.title = button.ariaLabel = `Theme: ${root.dataset.theme}`);
    describe();
    button.onclick = () => {
      root.dataset.theme = themes[(themes.indexOf(root.dataset.theme ?? "") + 1) % themes.length];
      describe();
      try {
        localStorage.setItem("theme", root.dataset.theme);
      } catch {
        // As above.
      }
    };
  });
}
