// A list of lines of which only the visible ones exist, so that any length scrolls smoothly.

const LINE_HEIGHT = 18;
// Browsers limit an element's height, so the scroll bar of a longer list is scaled.
const MAX_HEIGHT = 8e6;

// Strings among the children become text nodes: nothing in this page is ever parsed as markup.
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

const span = (className, ...children) => element('span', className, ...children);

const compact = new Intl.NumberFormat('en', { notation: 'compact', maximumSignificantDigits: 2 });

// Executions per call, if they are known.
function times(frequency) {
  if (frequency === null) return '';
  return `×${frequency < 1e-9 ? 0 : frequency < 0.01 ? frequency.toExponential(0) : compact.format(frequency)}`;
}

class List {
  // `draw` gives a line's content, `text` what Find searches, and `mark` its highlight, if any.
  constructor(pane, { draw, text, mark, pick }) {
    Object.assign(this, { draw, text, mark, lines: [], current: -1 });
    this.info = pane.querySelector('.info');
    this.viewport = pane.querySelector('.content');
    this.window = element('div', 'window');
    this.track = element('div', 'track', this.window);
    this.viewport.append(this.track);
    this.pick = (index, target) => {
      this.current = index;
      pick(this.lines[index], index, target);
    };

    this.viewport.addEventListener('scroll', () => this.render());
    new ResizeObserver(() => this.render()).observe(this.viewport);
    this.viewport.addEventListener('click', ({ target }) => {
      const row = target.closest('.line');
      if (row && getSelection().isCollapsed) this.pick(Number(row.dataset.index), target);
    });
    this.viewport.addEventListener('keydown', event => {
      const index = this.current + { ArrowUp: -1, ArrowDown: 1 }[event.key];
      if (!this.lines[index]) return;
      event.preventDefault();
      this.go(index);
    });
    pane.querySelector('.next').addEventListener('click', () => {
      const index = this.findNext(line => this.wanted.includes(this.mark(line)));
      if (index >= 0) this.reveal(this.current = index);
    });
    pane.querySelector('input').addEventListener('keydown', ({ key, target }) => {
      if (key !== 'Enter') return;
      const wanted = target.value.toLowerCase();
      const index = this.findNext(line => this.text(line).toLowerCase().includes(wanted));
      target.classList.toggle('bad', index < 0);
      if (index >= 0) this.go(index);
    });
  }

  show(lines) {
    this.lines = lines;
    this.current = -1;
    this.scale = Math.max(1, lines.length * LINE_HEIGHT / MAX_HEIGHT);
    const padding = this.scale > 1 ? screen.height : 0;
    this.track.style.height = `${lines.length * LINE_HEIGHT / this.scale + padding}px`;
    this.viewport.scrollTo(0, 0);
    this.render();
  }

  findNext(matches) {
    for (let step = 1; step <= this.lines.length; step++) {
      const index = (this.current + step) % this.lines.length;
      if (matches(this.lines[index])) return index;
    }
    return -1;
  }

  go(index) {
    this.reveal(index);
    this.pick(index);
  }

  reveal(index) {
    const { scrollTop, clientHeight } = this.viewport;
    const top = index * LINE_HEIGHT - scrollTop * this.scale;
    if (top < 0 || top > clientHeight - LINE_HEIGHT) {
      this.viewport.scrollTop = (index * LINE_HEIGHT - clientHeight / 3) / this.scale;
    }
    this.render();
  }

  // Shows the strongest highlight, unless the user is working in this list.
  follow(stays) {
    const marks = this.lines.map(this.mark);
    // What is merely related counts only where there is no counterpart.
    const counterparts = MARKS.slice(0, -1);
    this.wanted = marks.some(it => counterparts.includes(it)) ? counterparts : MARKS;
    const count = marks.filter(it => this.wanted.includes(it)).length;
    this.info.textContent = count ? `${count} lit` : '';
    if (!stays) this.current = MARKS.map(it => marks.indexOf(it)).find(it => it >= 0) ?? -1;
    if (this.current >= 0) this.reveal(this.current); else this.render();
  }

  render() {
    if (!this.scale) return;
    const { scrollTop, clientHeight } = this.viewport;
    const first = Math.floor(scrollTop * this.scale / LINE_HEIGHT);
    const visible = this.lines.slice(first, first + Math.ceil(clientHeight / LINE_HEIGHT) + 1);
    this.window.style.top = `${first * LINE_HEIGHT - scrollTop * (this.scale - 1)}px`;
    this.window.replaceChildren(...visible.map((line, number) => {
      const row = element('div', `line ${this.mark(line)}`, ...this.draw(line));
      row.dataset.index = first + number;
      return row;
    }));
  }
}
