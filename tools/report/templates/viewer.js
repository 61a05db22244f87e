// Pans and zooms the layout by moving its view box, whose unit is the micron.
const layout = document.getElementById("layout");
const view = layout.viewBox.baseVal;
const whole = { x: 0, y: 0, width: view.width, height: view.height };
const NARROWEST_UM = 2;
const FIRST_UM = 60;  // a wider view shows no single wire
let grabbed = null;

function pointOf(event) {
  return new DOMPoint(event.clientX, event.clientY).matrixTransform(layout.getScreenCTM().inverse());
}

function zoom(factor, about = { x: view.x + view.width / 2, y: view.y + view.height / 2 }) {
  const width = Math.min(Math.max(view.width / factor, NARROWEST_UM), 2 * whole.width);
  const scale = width / view.width;
  Object.assign(view, {
    x: about.x + (view.x - about.x) * scale,
    y: about.y + (view.y - about.y) * scale,
    width,
    height: view.height * scale,
  });
}

layout.addEventListener("wheel", (event) => {
  event.preventDefault();
  zoom(event.deltaY < 0 ? 1.25 : 0.8, pointOf(event));
}, { passive: false });

layout.onpointerdown = (event) => {
  grabbed = pointOf(event);
  layout.setPointerCapture(event.pointerId);
};
layout.onlostpointercapture = () => { grabbed = null; };
layout.onpointermove = (event) => {
  const point = pointOf(event);
  if (grabbed) {
    view.x += grabbed.x - point.x;
    view.y += grabbed.y - point.y;
  } else {
    document.getElementById("position").value =
      `x ${point.x.toFixed(2)} µm, y ${(whole.height - point.y).toFixed(2)} µm`;
  }
};

document.getElementById("zoom-in").onclick = () => zoom(2);
document.getElementById("zoom-out").onclick = () => zoom(0.5);
document.getElementById("zoom-fit").onclick = () => Object.assign(view, whole);

// The picture has only so many pixels, so a large macro opens on a third of its width.
zoom(Math.min(Math.max(whole.width / FIRST_UM, 1), 3));
