// Shows the module or a body, as the address says: `#module`, `#7` or, with the offsets of
// an inlined call and of an instruction in it, `#7+120+15`.

const panes = new Panes();

function navigate() {
  const navigation = document.querySelector('nav');
  const [body, ...offsets] = (location.hash || navigation.dataset.start || '').slice(1).split('+');
  const data = document.getElementById(`body-${body}`);
  document.getElementById('module').hidden = Boolean(data);
  document.getElementById('body').hidden = !data;
  for (const link of navigation.children) {
    link.ariaCurrent = link.hash === `#${data ? body : 'module'}` ? 'page' : null;
  }
  if (data) {
    panes.open(JSON.parse(data.textContent));
    panes.start(offsets.join());
  }
}

// A click on the heading of a column of numbers sorts by it, the largest first.
for (const heading of document.querySelectorAll('th.number')) {
  heading.addEventListener('click', () => {
    const [rows] = heading.closest('table').tBodies;
    const value = row => Number(row.cells[heading.cellIndex].dataset.value);
    rows.append(...[...rows.children].sort((a, b) => value(b) - value(a)));
  });
}

addEventListener('hashchange', navigate);
navigate();
