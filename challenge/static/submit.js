// Submits the form with fetch, so that the files stay selected while the user responds to a
// question about them. The form works without this script.

const form = document.getElementById("submit");
if (form) enhanceForm(form);

async function parsePage(response) {
  return new DOMParser().parseFromString(await response.text(), "text/html");
}

function getUsername(page) {
  return page.querySelector(".who")?.textContent;
}

function enhanceForm(form) {
  const input = form.elements.file;
  const dropZone = input.closest("label");
  const resultPanel = document.getElementById("answer");
  const buttons = form.querySelectorAll("button");

  // The link opens another tab, so that this one keeps the files and the description.
  function showError(text, linkText, href) {
    const note = Object.assign(document.createElement("p"), { className: "note error" });
    note.append(text);
    if (linkText) {
      const properties = { textContent: linkText, href, target: "_blank" };
      const link = Object.assign(document.createElement("a"), properties);
      note.append(" ", link, " in a new tab, then send this form again.");
    }
    resultPanel.replaceChildren(note);
  }

  // Copies the hidden fields, such as the CSRF token, from a current copy of the form. Returns
  // false if the form is no longer available, or if another user has signed in.
  async function renewHiddenFields() {
    const page = await parsePage(await fetch(form.action));
    const fields = page.querySelectorAll("#submit [type=hidden]");
    if (!fields.length || getUsername(page) !== getUsername(document)) return false;
    for (const { name, value } of fields) form.elements[name].value = value;
    return true;
  }

  async function sendForm(body, canRetry = true) {
    const totalBytes = [...input.files].reduce((sum, file) => sum + file.size, 0);
    if (totalBytes > form.dataset.limitMb * 2 ** 20) {
      return showError(
        `The files are larger than ${form.dataset.limitMb} MB, the limit. Compress them.`,
      );
    }
    const response = await fetch(form.action, {
      method: "POST",
      body,
      headers: { "X-Requested-With": "fetch" },
    });
    if (response.status === 202) return location.assign(response.headers.get("Location"));
    const page = await parsePage(response);
    const newResultPanel = page.getElementById("answer");
    if (newResultPanel) return resultPanel.replaceChildren(...newResultPanel.childNodes);
    if (response.redirected) {
      return showError("You are signed out.", "Open the sign-in page", response.url);
    }
    const { summary, linkText } = page.querySelector("[data-summary]")?.dataset ?? {};
    if (summary) return showError(summary, linkText, form.action);
    if (response.status === 403 && canRetry && (await renewHiddenFields())) {
      for (const { name, value } of form.querySelectorAll("[type=hidden]")) body.set(name, value);
      return sendForm(body, false);
    }
    const message = page.querySelector("main .empty p")?.textContent;
    const title = page.querySelector("main .empty :is(h1, h2)")?.textContent;
    showError(title && message ? `${title}. ${message}` : `The site responded with status ${response.status}.`);
  }

  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    const request = sendForm(new FormData(form, event.submitter)); // a disabled button is not included
    for (const button of buttons) button.disabled = true;
    await request.catch(() =>
      showError(
        form.dataset.unsent ??
          "The run could not be sent. Select its files again and retry; it counts only once.",
      ),
    );
    for (const button of buttons) button.disabled = false;
    (resultPanel.querySelector(":invalid") ?? event.submitter)?.focus();
  });

  input.addEventListener("change", () => resultPanel.replaceChildren());
  // The whole window accepts a drop. Otherwise a drop outside the input would navigate to the file.
  addEventListener("dragover", (event) => {
    event.preventDefault();
    dropZone.classList.add("over");
  });
  addEventListener("dragleave", () => dropZone.classList.remove("over"));
  addEventListener("drop", (event) => {
    event.preventDefault();
    dropZone.classList.remove("over");
    if (!event.dataTransfer.files.length) return;
    input.files = event.dataTransfer.files;
    resultPanel.replaceChildren();
  });
}
