import { type FunctionComponent, h, render } from 'preact';

/** In the browser: draws a page, with the data that `htmlDocument` embedded as its props. */
export function mount<Data extends object>(Page: FunctionComponent<Data>): void {
  const data: Data = JSON.parse(document.getElementById('data')?.textContent ?? '');
  render(h(Page, data), document.querySelector('main') ?? document.body);
}
