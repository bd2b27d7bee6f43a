// Formats every <time> element in the browser's time zone, with the zone's abbreviation.

const formatter = new Intl.DateTimeFormat("en-GB", {
  day: "numeric", month: "short", year: "numeric", hour: "2-digit", minute: "2-digit",
  timeZoneName: "short",
});

export function formatTime(date) {
  return formatter.format(date);
}

export function localizeTimes(root) {
  for (const time of root.querySelectorAll("time")) {
    time.textContent = formatTime(new Date(time.dateTime));
  }
}

localizeTimes(document);
