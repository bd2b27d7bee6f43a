// Sends each selected file as the body of a PUT, which the site streams into storage.

const REFRESH_TIMEOUT_MS = 15_000;

let uploadCount = 0;

export function putFile(url, file, progressBar) {
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest(); // fetch reports no progress of an upload
    request.open("PUT", url);
    request.setRequestHeader("X-CSRFToken", document.querySelector("[name=csrfmiddlewaretoken]").value);
    request.responseType = "json";
    request.upload.onprogress = ({ loaded, total }) => (progressBar.value = loaded / total);
    request.onload = () =>
      request.status === 201 ? resolve(request.response) : reject(request.response?.detail ?? `The site responded with status ${request.status}.`);
    request.onerror = () => reject(`The connection was lost while ${file.name} was being sent.`);
    request.send(file);
  });
}

// Replaces only this set's heading and this input's slot, so that other uploads continue.
async function refreshSlot(input) {
  const response = await fetch(location.href, { cache: "no-store", signal: AbortSignal.timeout(REFRESH_TIMEOUT_MS) });
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  const replacement = page.getElementById(input.id);
  input.closest(".card").querySelector("h3").replaceWith(replacement.closest(".card").querySelector("h3"));
  input.closest(".slot").replaceWith(replacement.closest(".slot"));
}

export function updateUploadCount(change) {
  uploadCount += change;
  for (const button of document.querySelectorAll("#live button")) button.disabled = uploadCount > 0;
}

function showError(input, message, remainingFiles) {
  const note = Object.assign(document.createElement("p"), { className: "note error", role: "alert" });
  const button = Object.assign(document.createElement("button"), { type: "button", className: "small" });
  button.textContent = "Retry";
  button.addEventListener("click", () => uploadFiles(input, remainingFiles));
  note.append(`${message} `, button);
  input.after(note);
}

async function uploadFiles(input, files) {
  const progressBar = document.createElement("progress");
  progressBar.setAttribute("aria-label", "Uploading");
  input.closest(".slot").querySelector(".error")?.remove();
  input.after(progressBar);
  input.disabled = true;
  updateUploadCount(1);
  let uploadedCount = 0;
  let errorMessage;
  try {
    for (const file of files) {
      await putFile(input.dataset.address + encodeURIComponent(file.name), file, progressBar);
      uploadedCount += 1;
    }
  } catch (error) {
    errorMessage = error;
  }
  if (uploadedCount) {
    document.querySelector("#live > .success")?.remove();
    await refreshSlot(input).catch(() => {});
  }
  progressBar.remove();
  // Selecting the same file again fires no change event unless the selection is cleared.
  input.value = "";
  input.disabled = false;
  updateUploadCount(-1);
  if (errorMessage) showError(document.getElementById(input.id), errorMessage, files.slice(uploadedCount));
}

document.addEventListener("change", ({ target: input }) => {
  if (input.dataset.address && input.files.length) uploadFiles(input, [...input.files]);
});

addEventListener("beforeunload", (event) => uploadCount && event.preventDefault());
