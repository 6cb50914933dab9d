function save(panel) {
  const picture = new XMLSerializer().serializeToString(panel.querySelector("svg"));
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([picture], { type: "image/svg+xml" }));
  link.download = `${panel.id}.svg`;
  link.click();
}

// With tabs for its commas, so that a spreadsheet puts each cell in its own column.
async function copy(button) {
  const link = button.parentElement.querySelector("a").href;
  const csv = decodeURIComponent(link.slice(link.indexOf(",") + 1)).trimStart();
  await navigator.clipboard.writeText(csv.replace(/("[^"]*")|,/g, (_, quoted) => quoted ?? "\t"));
  button.textContent = "Copied";
  setTimeout(() => (button.textContent = "Copy"), 1500);
}

for (const button of document.querySelectorAll("button")) {
  const panel = button.closest(".panel");
  button.onclick = () => (panel ? save(panel) : copy(button));
  button.hidden = false;
}

const overflow = new ResizeObserver((changes) => {
  for (const { target } of changes) {
    target.parentElement.classList.toggle("overflows", target.scrollWidth > target.clientWidth + 1);
  }
});
document.querySelectorAll(".scroll").forEach((box) => overflow.observe(box));

addEventListener("beforeprint", () => {
  const closed = document.querySelectorAll("details:not([open])");
  const show = (open) => closed.forEach((fold) => (fold.open = open));
  show(true);
  addEventListener("afterprint", () => show(false), { once: true });
});
