// The common uses of Intl and toLocaleString. Every locale reads as en-US, and every zone as UTC.
/** @param {import("./bindings.js").Bindings} rust */ (rust) => {
  "use strict";

  /** @type {Record<string, string>} */
  const CURRENCY_SIGNS = {
    USD: "$",
    EUR: "€",
    GBP: "£",
    JPY: "¥",
    INR: "₹",
    CAD: "CA$",
    AUD: "A$",
  };
  const MONTHS =
    "January February March April May June July August September October November December";
  const WEEKDAYS = "Sunday Monday Tuesday Wednesday Thursday Friday Saturday";

  /**
   * A magnitude as `0.digits` times ten to the `point`. Rounding works on these decimal digits, so
   * that 1.005 rounds up as it is written.
   * @typedef {{digits: string, point: number}} Decimal
   */

  /** @param {number | bigint} magnitude @returns {Decimal} */
  function toDecimal(magnitude) {
    const text = typeof magnitude === "bigint" ? `${magnitude}` : magnitude.toExponential();
    const [mantissa = "", exponent = mantissa.length - 1] = text.split("e");
    return { digits: mantissa.replace(".", ""), point: Number(exponent) + 1 };
  }

  /** @param {Decimal} decimal @param {number} places @returns {[string, string]} */
  function round({ digits, point }, places) {
    const kept = point + places;
    const up = (digits[kept] ?? "0") >= "5" ? 1n : 0n;
    const scaled = BigInt(digits.padEnd(kept, "0").slice(0, Math.max(kept, 0)) || "0") + up;
    if (places <= 0) return [`${scaled * 10n ** BigInt(-places)}`, ""];
    const text = `${scaled}`.padStart(places + 1, "0");
    return [text.slice(0, -places), text.slice(-places)];
  }

  /** @param {Decimal} decimal @param {Intl.NumberFormatOptions} options @returns {string} */
  function formatMagnitude(decimal, options) {
    const { style, currency, notation, minimumFractionDigits, maximumFractionDigits } = options;
    const compact = notation === "compact";
    const scale = compact ? Math.min(Math.max(Math.floor((decimal.point - 1) / 3), 0), 4) : 0;
    const point = decimal.point - scale * 3;
    const money = style === "currency" && !compact && currency?.toUpperCase() !== "JPY";
    const usual = style === "currency" || style === "percent" ? (money ? 2 : 0) : 3;
    const fewest = minimumFractionDigits ?? Math.min(money ? 2 : 0, maximumFractionDigits ?? 2);
    let most = maximumFractionDigits ?? Math.max(fewest, compact ? 2 - point : usual);
    if (options.maximumSignificantDigits) most = options.maximumSignificantDigits - point;

    let [whole, fraction] = round({ digits: decimal.digits, point }, most);
    if (compact && scale < 4 && whole.length > 3) {
      return formatMagnitude({ digits: "1", point: decimal.point + 1 }, options);
    }
    whole = whole.padStart(options.minimumIntegerDigits ?? 1, "0");
    if (options.useGrouping !== false) whole = whole.replace(/\B(?=(\d{3})+$)/g, ",");
    fraction = fraction.replace(/0+$/, "").padEnd(fewest, "0");
    return `${whole}${fraction && `.${fraction}`}${["", "K", "M", "B", "T"][scale]}`;
  }

  /** @param {any} value @param {Intl.NumberFormatOptions} [options] */
  function formatNumber(value, options = {}) {
    const number = typeof value?.valueOf() === "bigint" ? value.valueOf() : Number(value);
    const negative = number < 0 || Object.is(number, -0);
    const magnitude = negative ? -number : number;
    let text = Number.isNaN(number) ? "NaN" : "∞";
    if (magnitude < Infinity) {
      const decimal = toDecimal(magnitude);
      if (options.style === "percent") decimal.point += 2;
      text = formatMagnitude(decimal, options);
    }
    if (options.style === "percent") text += "%";
    if (options.style === "unit") text += ` ${options.unit}`;
    if (options.style === "currency") {
      const code = options.currency?.toUpperCase();
      if (!code) throw new TypeError("The currency style needs a currency code");
      text = (CURRENCY_SIGNS[code] ?? `${code}\u00a0`) + text;
    }
    const { signDisplay } = options;
    const plus = signDisplay === "always" || (signDisplay === "exceptZero" && number > 0);
    return (negative ? "-" : plus ? "+" : "") + text;
  }

  /** @typedef {Intl.DateTimeFormatOptions} DateOptions */
  /** @type {Record<string, DateOptions>} */
  const DATE_STYLES = {
    full: { weekday: "long", year: "numeric", month: "long", day: "numeric" },
    long: { year: "numeric", month: "long", day: "numeric" },
    medium: { year: "numeric", month: "short", day: "numeric" },
    short: { year: "2-digit", month: "numeric", day: "numeric" },
  };
  /** @type {DateOptions} */
  const DAY = { year: "numeric", month: "numeric", day: "numeric" };
  /** @type {DateOptions} */
  const CLOCK = { hour: "numeric", minute: "2-digit", second: "2-digit" };

  /** @param {number} value @param {string | undefined} width */
  const numeric = (value, width) =>
    width && (width === "2-digit" ? `0${value}`.slice(-2) : `${value}`);

  /** @param {string} names @param {number} index @param {string | undefined} width */
  const named = (names, index, width) =>
    width && names.split(" ")[index]?.slice(0, width === "long" ? 9 : width === "short" ? 3 : 1);

  /** @param {unknown[]} parts @param {string} separator */
  const join = (parts, separator) => parts.filter(Boolean).join(separator);

  /** @param {Date} date @param {DateOptions} options */
  function dayText(date, { weekday, year, month, day }) {
    const [years, days] = [numeric(date.getUTCFullYear(), year), numeric(date.getUTCDate(), day)];
    const text =
      month === "numeric" || month === "2-digit"
        ? join([numeric(date.getUTCMonth() + 1, month), days, years], "/")
        : join(
            [join([named(MONTHS, date.getUTCMonth(), month), days], " "), years],
            day ? ", " : " ",
          );
    return join([named(WEEKDAYS, date.getUTCDay(), weekday), text], ", ");
  }

  /** @param {Date} date @param {DateOptions} options */
  function clockText(date, { hour, minute, second, hour12, hourCycle }) {
    const hours = date.getUTCHours();
    const twelve = hour12 ?? !hourCycle?.startsWith("h2");
    const parts = [
      twelve ? numeric(hours % 12 || 12, hour) : numeric(hours, hour && "2-digit"),
      numeric(date.getUTCMinutes(), minute && "2-digit"),
      numeric(date.getUTCSeconds(), second && "2-digit"),
    ];
    return join([join(parts, ":"), hour && twelve && (hours < 12 ? "AM" : "PM")], " ");
  }

  /**
   * @param {DateOptions} usual The fields shown when the options name none of `deciding`.
   * @returns {(date: Date, options?: DateOptions) => string}
   */
  const dateFormatter =
    (usual, deciding = usual) =>
    (date, given = {}) => {
      if (Number.isNaN(date.getTime())) return "Invalid Date";
      const options = { ...given, ...DATE_STYLES[given.dateStyle ?? ""] };
      if (given.timeStyle) Object.assign(options, CLOCK);
      if (given.timeStyle === "short") delete options.second;
      const fields = [...Object.keys(deciding), ...(deciding.day ? ["weekday"] : [])];
      if (!fields.some((field) => Reflect.get(options, field))) Object.assign(options, usual);

      const separator = options.month === "long" ? " at " : ", ";
      const text = join([dayText(date, options), clockText(date, options)], separator);
      // A time meant for another zone says which zone it is really in.
      const elsewhere = !/^(?:etc\/)?(?:utc|gmt)$/i.test(options.timeZone ?? "UTC");
      return elsewhere || options.timeZoneName || given.timeStyle === "long" ? `${text} UTC` : text;
    };

  /**
   * A constructor that also works without `new`, as Intl's do.
   * @param {(options: any) => object} methods
   */
  const service = (methods) =>
    /** @param {unknown} [_locales] @param {object} [options] */
    function (_locales, options = {}) {
      const resolvedOptions = () => ({ ...options, locale: "en-US", timeZone: "UTC" });
      return { ...methods(options), resolvedOptions };
    };

  const formatAsked = dateFormatter(DAY, { ...DAY, ...CLOCK });
  return {
    formatNumber,
    formatDate: dateFormatter(DAY),
    formatTime: dateFormatter(CLOCK),
    formatDateTime: dateFormatter({ ...DAY, ...CLOCK }),
    Intl: {
      NumberFormat: service((options) => ({
        format: (/** @type {unknown} */ value) => formatNumber(value, options),
      })),
      DateTimeFormat: service((options) => ({
        format: (date = Date.now()) => formatAsked(new Date(date), options),
      })),
      Collator: service((options) => ({
        compare: (/** @type {unknown} */ a, /** @type {unknown} */ b) =>
          rust.compare(a, b, options),
      })),
    },
  };
};
