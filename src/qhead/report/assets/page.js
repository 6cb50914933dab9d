const config = {
  responsive: true,
  displaylogo: false,
  showSendToCloud: false, // a user's results stay on their machine
  modeBarButtons: [["zoom2d", "resetScale2d", "toImage"]],
  toImageButtonOptions: { format: "svg" },
};

// From the top, pausing after each plot, so that the page can be read while the rest are drawn.
(async () => {
  for (const plot of document.querySelectorAll(".plot")) {
    const { data, layout } = JSON.parse(plot.nextElementSibling.textContent);
    await Plotly.newPlot(plot, data, layout, config);
    await new Promise((resume) => setTimeout(resume));
  }
})();
