// Each answer meets one term of the model's equation. See models/equation.py.
const form = document.querySelector("form");
const fields = [...form.querySelectorAll("fieldset")];
const sum = (values) => values.reduce((total, x) => total + x, 0);

// A number, the name of a case such as "missing" or "level 2", or "" if there is no answer yet.
function answerIn(field) {
  const box = field.querySelector(".answer");
  if (box.tagName === "SELECT") return /^\d/.test(box.value) ? Number(box.value) : box.value;
  box.disabled = field.querySelector("[type=checkbox]").checked;
  const x = box.valueAsNumber * (box.type === "number" ? box.dataset.perUnit : 1 / 86400000);
  field.querySelector(".warning").hidden =
    box.disabled || !(x < box.dataset.least || x > box.dataset.most);
  return box.disabled ? "missing" : Number.isFinite(x) ? x : "";
}

function meets(term, answer) {
  if (term.when === "always") return true;
  if (term.when === "level") return answer === `level ${term.level}`;
  if (term.when !== "between") return answer === term.when;
  return typeof answer === "number" && !(answer < term.low) && !(answer >= term.high);
}

// Each class's logit is normal, with this mean and variance.
function logits(answers) {
  const totals = model.terms[0].coefficients.map(() => ({ mean: 0, variance: 0 }));
  for (const term of model.terms.filter((term) => meets(term, answers[term.feature]))) {
    const d = term.when === "between" ? answers[term.feature] - term.origin : 0;
    term.coefficients.forEach(([score, slope, var0, var1, var2], k) => {
      totals[k].mean += score + slope * d;
      totals[k].variance += var0 + var1 * d + var2 * d * d;
    });
  }
  return totals;
}

function softmax(values) {
  const odds = values.map((x) => Math.exp(x - Math.max(...values)));
  return odds.map((x) => x / sum(odds));
}

function prediction(answers) {
  const totals = logits(answers);
  const line = (x) => model.line.intercept + model.line.slope * x;
  if (!model.draws) return line(totals[0].mean);
  const drawn = (noise) => totals.map((t, k) => t.mean + Math.sqrt(Math.abs(t.variance)) * noise[k]);
  const p = sum(model.draws.map((noise) => softmax(drawn(noise))[model.focus])) / model.draws.length;
  return 1 / (1 + Math.exp(-line(Math.log(p / (1 - p)))));
}

function percent(p) {
  if (p < 0.001 || p > 0.999) return p < 0.001 ? "Under 0.1%" : "Over 99.9%";
  return `${(100 * p).toFixed(1)}%`;
}

function update() {
  const answers = fields.map(answerIn);
  const left = answers.filter((answer) => answer === "").length;
  const [value, verdict] = ["value", "verdict"].map((id) => document.getElementById(id));
  value.textContent = value.dataset.exact = "";
  verdict.textContent = left ? `${left} of ${answers.length} still to answer.` : "";
  if (left) return;
  const x = (value.dataset.exact = prediction(answers));
  value.textContent = model.draws ? percent(x) : x.toLocaleString("en", { maximumSignificantDigits: 4 });
  if (model.threshold != null) {
    const side = x >= model.threshold ? "At or above" : "Below";
    verdict.textContent = `${side} the threshold (${percent(model.threshold).toLowerCase()}).`;
  }
}

form.addEventListener("input", update);
form.addEventListener("reset", () => setTimeout(update));
form.addEventListener("submit", (event) => event.preventDefault());
update();
