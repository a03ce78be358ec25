// Runs after the report's own script, on the report of `examples/faulty/stale-handle.mlir`.
const texts = (selector) => [...document.querySelectorAll(selector)].map((node) => node.textContent).join("\n");
const press = (key) => dispatchEvent(new KeyboardEvent("keydown", { key }));
const click = (selector, text) => [...document.querySelectorAll(selector)].find((node) => node.textContent.includes(text))?.click();
const claims = {
  "it opens at the finding": () => texts("#script .current").includes("transform.annotate") && texts("details[open]").includes("consumed"),
  "a key steps back to the diff": () => (press("ArrowLeft"), texts("#payload .added").includes("memref.store")),
  "the first step has no diff": () => (press("Home"), texts("#payload .added, #payload .removed") === ""),
  "text stays text": () => document.title === "Handhold run" && texts("#payload").includes("</" + "script>"),
  "a handle lights up its op": () => {
    click("#script .ran", "%store =");
    click(".handle", "%store");
    return /^ *memref\.store[^\n]*$/.test(texts("#payload .lit"));
  },
  "a finding goes to its step": () => (click("summary", "use-after-consume"), texts("#handles").includes("%store  stale")),
};
document.body.dataset.verdict = Object.keys(claims).find((claim) => !claims[claim]()) ?? "passed";
