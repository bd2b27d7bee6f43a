// Uploads extra files and page images, and copies or inserts an image's Markdown.

import { putFile, updateUploadCount } from "./upload.js";

const PENDING_ERROR_KEY = "uploadError";
let activeTextArea = document.querySelector("textarea");

function showError(container, message) {
  const note = Object.assign(document.createElement("p"), { className: "note error", role: "alert", textContent: message });
  (container.closest(".table") ?? container).before(note);
  note.dataset.uploadError = "";
  note.scrollIntoView({ block: "nearest" });
}

// Returns the API's responses, and the message of the error that stopped the remaining uploads.
async function uploadFiles(container, baseUrl, query) {
  const input = container.querySelector("[type=file]");
  const controls = container.querySelectorAll("button, [type=file]");
  const progressBar = Object.assign(document.createElement("progress"), { ariaLabel: "Uploading" });
  const responses = [];
  document.querySelector("[data-upload-error]")?.remove();
  container.append(progressBar);
  for (const control of controls) control.disabled = true;
  updateUploadCount(1);
  try {
    for (const file of input.files) {
      const name = encodeURIComponent(container.dataset.name ?? file.name);
      responses.push(await putFile(`${baseUrl}${name}?${query}`, file, progressBar));
    }
    return { responses };
  } catch (errorMessage) {
    return { responses, errorMessage };
  } finally {
    updateUploadCount(-1);
    for (const control of controls) control.disabled = false;
    progressBar.remove();
    input.value = "";
  }
}

async function submitUploadForm(form) {
  const query = [new URLSearchParams(new FormData(form)), form.querySelector("[data-query]")?.value].filter(Boolean).join("&");
  const { responses, errorMessage } = await uploadFiles(form, form.dataset.uploadUrl, query);
  if (!responses.length) return showError(form, errorMessage);
  if (errorMessage) sessionStorage.setItem(PENDING_ERROR_KEY, errorMessage);
  // A reload would abort another form's upload, which reloads when it ends.
  if (!document.querySelector("form progress")) location.reload();
}

function insertSnippet(snippet) {
  activeTextArea.setRangeText(snippet, activeTextArea.selectionStart, activeTextArea.selectionEnd, "end");
  activeTextArea.focus();
}

async function uploadAndInsert(picker) {
  const { responses, errorMessage } = await uploadFiles(picker, picker.dataset.imagePicker, "replaces=none");
  if (errorMessage) showError(picker, errorMessage);
  else insertSnippet(responses[0].markdown);
}

async function copySnippet(button) {
  const snippet = button.closest("tr").querySelector(".snippet");
  getSelection().selectAllChildren(snippet);
  // A page that is served over plain HTTP has no clipboard API.
  await navigator.clipboard?.writeText(snippet.textContent);
  button.textContent = navigator.clipboard ? "Copied" : "Selected";
}

document.addEventListener("submit", (event) => {
  if (!event.target.dataset.uploadUrl) return;
  event.preventDefault();
  submitUploadForm(event.target);
});

document.addEventListener("change", ({ target: input }) => {
  if (!input.files?.length) return;
  const picker = input.closest("[data-image-picker]");
  if (picker) uploadAndInsert(picker);
  else if (input.hidden) submitUploadForm(input.form);
});

document.addEventListener("click", ({ target }) => {
  if (target.matches("[data-choose-file]")) target.form.querySelector("[type=file]").click();
  else if (target.matches("[data-insert]")) insertSnippet(target.dataset.insert);
  else if (target.matches("[data-copy]")) copySnippet(target);
});

document.addEventListener("focusin", ({ target }) => {
  if (target.matches("textarea")) activeTextArea = target;
});

const pendingErrorMessage = sessionStorage.getItem(PENDING_ERROR_KEY);
sessionStorage.removeItem(PENDING_ERROR_KEY);
if (pendingErrorMessage) showError(document.querySelector("main h2"), pendingErrorMessage);
