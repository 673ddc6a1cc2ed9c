// Lets any module ask for the page to be drawn again. Requests that come together cause one drawing.

let draw, isDue = false;

export const drawWith = (drawing) => (draw = drawing);

export function redraw() {
  if (isDue) return;
  isDue = true;
  queueMicrotask(() => {
    isDue = false;
    draw();
  });
}
