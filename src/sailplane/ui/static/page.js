// Starts the page: it follows the server's rows, and draws the view that the address names.

import { href, place, start } from "./address.js";
import { ask } from "./api.js";
import { approvalCount, approvalsView } from "./approvals.js";
import { byId, html, update } from "./dom.js";
import { scrollToChosen } from "./graph.js";
import { homeView } from "./home.js";
import { drawList } from "./list.js";
import { judge, model, object, rootOf, take } from "./model.js";
import { objectView } from "./object-view.js";
import { message, number } from "./parts.js";
import { drawWith, redraw } from "./redraw.js";
import { expireRollouts, openRollouts, rolloutsView } from "./rollouts.js";
import { expireDrift } from "./tab-drift.js";

const PAUSE = 250, RETRY = 1000, TICK = 3000;
const VIEWS = {
  "": { name: "Overview", draw: homeView },
  approvals: { name: "Approvals", draw: approvalsView, badge: () => ["held", approvalCount()] },
  rollouts: {
    name: "Rollouts",
    draw: rolloutsView,
    badge: () => [openRollouts().some(({ report }) => report.rollout.phase === "Halted") ? "failing" : "plain", openRollouts().length],
  },
};
let shown = "", graphed = "";

function viewLinks(open) {
  return Object.entries(VIEWS).map(([key, { name, badge }]) => {
    const [tone, count] = badge?.() ?? [];
    return html("a", { href: href({ view: key, object: "", tab: "" }), "aria-current": VIEWS[key] === open ? "page" : undefined },
      name, count > 0 && html("span", { class: `badge ${tone}` }, number(count)));
  });
}

function draw() {
  const view = place.object ? null : VIEWS[Object.hasOwn(VIEWS, place.view) ? place.view : ""], main = byId("main");
  const { origin = "", namespace } = model.cluster, hadFocus = main.contains(document.activeElement);
  const wanted = [place.view, place.object, place.tab].join();
  if (wanted !== shown) {
    shown = wanted;
    main.scrollTop = 0;
    expireDrift();
  }
  document.title = `${view?.name ?? `${object(place.object).title} · ${object(place.object).kind}`} · Sailplane`;
  update(byId("views"), viewLinks(view));
  update(byId("cluster"), html("span", { title: origin }, origin.split(" of ")[0].replace(/^the /, ""), namespace && ` · namespace ${namespace}`));
  update(byId("problem"), model.problem && message(model.problem));
  drawList();
  update(main, model.problem && !model.cluster.origin ? null : (view?.draw ?? objectView)());
  // A link that led elsewhere has gone, and the keyboard would have to start again from the top.
  if (hadFocus && !main.contains(document.activeElement)) main.focus();
  const graph = [shown, rootOf(place.object), Boolean(byId("graph")), innerWidth].join();
  if (graph !== graphed) scrollToChosen();
  graphed = graph;
}

async function follow() {
  for (let since = 0; ; ) {
    let pause = PAUSE;
    try {
      const changes = await ask("changes", { since });
      since = changes.version;
      model.problem = changes.problem ? `What you see may be out of date: ${changes.problem}` : "";
      take(changes);
    } catch (error) {
      [since, model.problem, pause] = [0, error.message, RETRY];
    }
    redraw();
    await new Promise((resolve) => setTimeout(resolve, pause));
  }
}

// Events, rollouts and the passing of time change no row.
function tick() {
  if (document.hidden) return;
  judge();
  expireRollouts();
  redraw();
}

drawWith(draw);
start();
addEventListener("resize", redraw);
addEventListener("visibilitychange", tick);
setInterval(tick, TICK);
follow();
