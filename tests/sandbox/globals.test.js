// Node is the reference: each expression must give in the guest what it gives here.
import { expect, test } from "vitest";
import { NOW, compare, result, run } from "./guest.js";

process.env.TZ = "UTC";

async function expectSameAsNode(expressions) {
  const { actual, expected } = await compare(expressions);
  expect(actual).toEqual(expected);
}

test("URL and URLSearchParams", () =>
  expectSameAsNode([
    "((u) => [u.href, u.origin, u.host, u.port, u.pathname, u.search, u.hash, u.username])(new URL('HTTPS://me:pw@Bücher.test:8443/a/../b c?q=é#h'))",
    "new URL('../x?y', 'https://a.test/b/c/')",
    "new URL('/x')",
    "[URL.canParse('a:b'), URL.parse('nope')]",
    "((u) => (u.searchParams.append('a b', 'c&d'), u.port = 443, u.pathname = 'x y', u.hash = 'z', u.href))(new URL('https://a.test:1/?k=v'))",
    "((u, p = u.searchParams) => (u.search = '?a=1&a=2', [p.getAll('a'), p.delete('a'), u.href]))(new URL('https://a.test'))",
    "[...new URLSearchParams('?a=1+2&b=%E2%82%AC&&c&d=%zz')]",
    "((p) => (p.set('b', 9), p.sort(), [`${p}`, p.size, p.has('a', '2'), p.get('z')]))(new URLSearchParams('b=1&a=2&b=3'))",
    "`${new URLSearchParams(new Map([['a', '~*!']]))}&${new URLSearchParams({ b: [1, 2] })}`",
    "new URLSearchParams([['a']])",
  ]));

test("text encodings and base64", () =>
  expectSameAsNode([
    "[...new TextEncoder().encode('aé😀\\ud800')]",
    "new TextEncoder().encodeInto('a😀é', new Uint8Array(6))",
    "new TextDecoder().decode(new Uint8Array([0xef, 0xbb, 0xbf, 97, 0xff, 0xe2, 0x82]))",
    "new TextDecoder('utf-8', { fatal: true }).decode(new Uint8Array([0xff]))",
    "((d) => [d.decode(new Uint8Array([0xe2, 0x82]), { stream: true }), d.decode(new Uint8Array([0xac]))])(new TextDecoder())",
    "new TextDecoder('utf-16le').decode(new Uint8Array([0, 97, 0, 98, 0]).subarray(1))",
    "[new TextDecoder('latin1').encoding, new TextDecoder('shift_jis').decode(new Uint8Array([0x82, 0xa0]))]",
    "new TextDecoder('nope')",
    "new TextDecoder().decode('text')",
    "[btoa('aÿ'), btoa(''), atob(' Yf8 '), atob('YQ=='), atob('YR')]",
    "btoa('€')",
    "atob('YQ=')",
    "atob('Y')",
    "atob('-_')",
  ]));

test("structuredClone", () =>
  expectSameAsNode([
    "((a) => (a.self = a, ((c) => [c !== a, c.self === c, c.d instanceof Date, [...c.m], c.r.flags])(structuredClone(a))))({ d: new Date(0), m: new Map([[{}, [1]]]), r: /a/gi })",
    "((b) => ((c) => [c[0].buffer === c[1].buffer, c[0].buffer !== b, c[1].length])(structuredClone([new Uint8Array(b), new Uint16Array(b, 2)])))(new ArrayBuffer(8))",
    "((e) => [e instanceof RangeError, e.message, e.cause])(structuredClone(new RangeError('a', { cause: [1] })))",
    "Object.keys(structuredClone(JSON.parse('{\"__proto__\":1}')))",
    "structuredClone({ f() {} })",
    "structuredClone(Promise.resolve())",
    "((b) => [structuredClone(b, { transfer: [b] }).byteLength, b.byteLength])(new ArrayBuffer(2))",
  ]));

test("numbers, dates and order in the en-US locale", () =>
  expectSameAsNode([
    "[1234567.891, -0.0004, 0, 1e21, NaN, -Infinity, 12345678901234567890n].map((n) => n.toLocaleString('en-US'))",
    "[1.005, 999.999, -5].map((n) => n.toLocaleString('en-US', { style: 'currency', currency: 'USD' }))",
    "(0.256).toLocaleString('en-US', { style: 'percent', minimumFractionDigits: 1 })",
    "[0, 12, 1234, 999999, 15300000].map(new Intl.NumberFormat('en-US', { notation: 'compact' }).format)",
    "[(1234.5).toLocaleString('en-US', { maximumFractionDigits: 0 }), (1234.5).toLocaleString('en-US', { maximumSignificantDigits: 2 })]",
    "['toLocaleString', 'toLocaleDateString', 'toLocaleTimeString'].map((f) => new Date(1705331109000)[f]('en-US'))",
    "[{ month: 'short', day: 'numeric' }, { month: 'long', year: 'numeric' }, { weekday: 'long' }, { dateStyle: 'full' }].map((o) => new Date(0).toLocaleDateString('en-US', o))",
    "new Intl.DateTimeFormat('en-US', { hour: '2-digit', minute: '2-digit', hour12: false }).format(5e7)",
    "['Zoe', 'adam', 'Émile', 'eve', 'Adam', 'a b', 'a-b', 'ab', '10', '9', '_x', 'é', 'e'].sort((a, b) => a.localeCompare(b))",
    "['v10', 'v9', 'V1'].sort(new Intl.Collator('en', { numeric: true }).compare)",
    "'a'.localeCompare('Á', 'en', { sensitivity: 'base' })",
  ]));

test("dates in other time zones, on both sides of a change of clocks", () => {
  const zones = [
    "UTC",
    "America/New_York",
    "america/los_angeles",
    "Europe/Berlin",
    "Asia/Kolkata",
    "Asia/Shanghai",
    "Australia/Lord_Howe",
    "Pacific/Honolulu",
  ];
  const times = ["2024-03-10T06:59:59Z", "2024-03-10T07:00:00Z", "2040-07-01T23:30:00Z"];
  const each = (expression) =>
    `${JSON.stringify(zones)}.flatMap((timeZone) =>
      ${JSON.stringify(times)}.map((it) => new Date(it)).map((date) => ${expression}))`;
  return expectSameAsNode([
    each("date.toLocaleString('en-US', { timeZone, timeZoneName: 'short' })"),
    each("date.toLocaleDateString('en-CA', { timeZone })"),
    each("date.toLocaleString('sv-SE', { timeZone })"),
    each("date.toLocaleString('en-GB', { timeZone })"),
    each("date.toLocaleDateString('en-GB', { timeZone, dateStyle: 'long' })"),
    each("date.toLocaleString(undefined, { timeZone, dateStyle: 'medium', timeStyle: 'long' })"),
    each("new Date(date.toLocaleString('en-US', { timeZone })) - date"),
    each(`new Intl.DateTimeFormat('en-US', { timeZone, weekday: 'short', hour: 'numeric' })
      .formatToParts(date).filter((it) => it.type !== 'literal')`),
    "['shortOffset', 'longOffset'].map((timeZoneName) => new Date(0).toLocaleTimeString('en', { timeZone: 'America/St_Johns', timeZoneName }))",
    "new Intl.DateTimeFormat('en', { timeZone: 'Asia/Tokyo' }).resolvedOptions().timeZone",
    "new Date(8e15).toLocaleDateString('en-US', { timeZone: 'Asia/Tokyo' })",
    "new Intl.DateTimeFormat('en', { timeZone: 'Mars/Olympus' })",
    "new Date(0).toLocaleString('en', { timeZone: 'Etc/Unknown' })",
    "new Intl.DateTimeFormat().format(NaN)",
  ]);
});

test("the dates that APIs send", () =>
  expectSameAsNode([
    ...[
      "2024-01-15T10:20:30.123456Z",
      "2024-01-15T10:20:30.1Z",
      "2024-01-15T10:20:30.000+0530",
      "2024-01-15 10:20:30",
      "2024-01-15 10:20:30 UTC",
      "2024-01-15 10:20:30-08",
      "2024/1/5",
      "1/5/2024, 3:04:05 PM",
      "Mon, 5 Feb 2024 10:20:30 -0800 (PST)",
      "Wed Oct 10 20:19:24 +0000 2018",
      "January 15, 2024",
      "15 Jan 2024 10:20 EST",
      "2024-13-45",
      "soon",
      "",
    ].map((text) => `[Date.parse("${text}"), new Date("${text}")]`),
    "[new Date(0) instanceof Date, new Date(0).constructor === Date, typeof Date(), new (class extends Date {})(5).getTime()]",
  ]));

test("the language's later additions", () =>
  expectSameAsNode([
    "Object.groupBy([1, 2, 3], (n) => n % 2)",
    "[[3, 1].toSorted(), [1, 2].findLast(Boolean), 'abc'.substr(1), 'aa'.replaceAll('a', 'b')]",
    "[...new Set([1]).union(new Set([2]))]",
    "new Map([[1, 2]]).values().map((n) => n * 2).toArray()",
    "Array.fromAsync([Promise.resolve(1)])",
    "[...'ab '.repeat(200).matchAll(/(?<x>b) /g)].map((m) => m.index + m.groups.x).at(-1)",
  ]));

test("long repetitions", () =>
  expectSameAsNode([
    "[1024, 1025, 2048, 3000.9, '2050'].map((n) => 'a€'.repeat(n)).map((s) => [s.length, s.slice(-3), /^(a€)+$/.test(s)])",
    "[''.repeat(2 ** 40), 'a'.repeat(NaN), String.prototype.repeat.call(7, 2000).length]",
    "[-2000, Infinity, 2 ** 40].map((n) => { try { 'a'.repeat(n) } catch (error) { return error.name } })",
    "'x'.repeat(2e7).length",
  ]));

test("sorting", () =>
  expectSameAsNode([
    "((a) => [a.sort(), Object.keys(a)])([10, , 9, undefined, 'a', null, [1, 2], -1])",
    "((a) => [a.toSorted((x, y) => y - x), a, Object.keys(a.toSorted())])([1, , 3, undefined, 2])",
    "Array.from({ length: 300 }, (_, i) => [(i * 37) % 11, i]).sort((a, b) => a[0] - b[0])",
    "Array.from({ length: 99 }, (_, i) => i).sort((a, b) => b - a).sort((a, b) => b - a)",
    "[3, 1, 2].sort((a, b) => a > b)",
    "[3, 1, 2].sort(() => NaN)",
    "Array.prototype.sort.call({ 0: 'b', 2: 'a', length: 3 })",
    "[...Int8Array.of(10, 9, -1).sort(), ...Int8Array.of(10, 9, 11).toSorted((a, b) => b - a)]",
    "[...Int8Array.of(10, 9).toSorted(), ...BigInt64Array.of(1n, 2n).sort((a, b) => Number(b - a))].join()",
    "((a) => { try { a.sort(() => { throw 1 }) } catch { return a } })([2, 1, 3])",
    "[Symbol()].sort().length",
    "[Symbol(), 1].sort()",
    "[].sort(1)",
    "[].toSorted(null)",
    "Object.freeze([2, 1]).sort()",
    ...["Array", "Int32Array"].flatMap((kind) =>
      ["sort", "toSorted"].map(
        (sort) =>
          `[...${kind}.from({ length: 500 }, (_, i) => i).${sort}(() => Math.random() - 0.5)].sort()`,
      ),
    ),
  ]));

test("sorting by fields gives what calling the comparator gives", () => {
  const rows = (x) =>
    `Array.from({ length: 200 }, (_, id) => ({ id, x: ${x}, in: { y: id % 3 }, list: [id % 5] }))`;
  const values = [
    "(id * 37) % 11",
    "((id * 37) % 11) / 3 - 2",
    "[0, -0, 1e308, -1e308, 5e-324][id % 5]",
    "[Infinity, 1, -Infinity][id % 3]",
    "id == 199 ? null : id % 7",
    "String(id % 12)",
    "new Date(id % 7)",
    "BigInt(id % 7)",
  ];
  const comparators = [
    "(a, b) => a.x - b.x",
    "(a, b) => b.x - a.x || a.in.y - b.in.y",
    "(b, a) => (a.list[0] - b.list[0]) || (b['x'] - a['x']) || a.id - b.id",
    "function (a, b) { return b.list.length - a.list.length || b.x - a.x; }",
    "(a, b) => a.x - b.x || (a.id < b.id ? 1 : -1)",
    "(a, b) => a.x - b.x || b.id % 2 - a.id % 2",
    "(a, b) => a.none.x - b.none.x",
  ];
  const ids = (items, comparator) => `${items}.sort(${comparator}).map((it) => it.id).join()`;
  const plain = rows(values[0]);
  return expectSameAsNode([
    ...values.flatMap((x) => comparators.map((comparator) => ids(rows(x), comparator))),
    ...[
      "new Proxy(it, { get: (row, key) => key == 'x' ? -row.x : row[key] })",
      "({ id: it.id, get x() { return -it.x } })",
      "Object.create(it)",
    ].map((item) => ids(`${plain}.map((it) => ${item})`, comparators[0])),
    ids(plain, "Object.assign((a, b) => a.x - b.x, { toString: () => '(a, b) => b.x - a.x' })"),
    ids(plain, "async (a, b) => a.x - b.x"),
    "[...Float64Array.from({ length: 99 }, (_, i) => (i * 37) % 11).toSorted((a, b) => b - a)]",
  ]);
});

test("JSON.parse on texts at the edges of the grammar", () =>
  expectSameAsNode([
    ...[
      ' {"a" : [ 1 , -0, 1e999, 1E-7, 0.1, 4294967296, 12345678901234567890 ] ,\n"a2":{ }, "b":[ ]} ',
      '{"__proto__":{"x":1},"2":1,"1":2,"a":1,"a":2}',
      '["\\ud800","\\ud83d\\ude00","é€\\u00e9\\/\\b"]',
      ...[
        "",
        "01",
        "1.",
        "-",
        "+1",
        "[1,]",
        '{"a":1,}',
        "{a:1}",
        "'a'",
        '"\t"',
        '"\\x"',
        '"\\u12"',
      ],
      ...["nul", "true false", "\ufeff1", "[1}", '"a'],
    ].map((text) => `JSON.parse(${JSON.stringify(text)})`),
    "[Object.is(JSON.parse('-0'), -0), JSON.parse('1e999') === Infinity, JSON.parse('\"\\ud800\"').length]",
    "JSON.parse('['.repeat(3000) + ']'.repeat(3000)).length",
    "JSON.parse('{\"a\":[1,2],\"b\":3}', (key, value) => (key === 'b' ? undefined : key === '1' ? 9 : value))",
    "JSON.parse('[9007199254740993]', (key, value, { source }) => source ?? value)",
    "JSON.parse(undefined)",
  ]));

test("JSON.parse agrees with Node on damaged documents", () => {
  const document = '{"a":[1,-2.5e3,true,null],"é\\n":{"b":"\\u20ac€","c":[]},"d":0}';
  const marks = [...'{}[]",:\\-+.0eu ', ""];
  const texts = [...document].flatMap((_, at) =>
    marks.map((mark) => document.slice(0, at) + mark + document.slice(at + 1)),
  );
  const read = (text) => {
    try {
      return JSON.stringify(JSON.parse(text));
    } catch (error) {
      return error.name;
    }
  };
  const answer = () => JSON.stringify(texts);
  expect(result(`(await tools.a.b()).map(${read})`, { answer })).toEqual(texts.map(read));
});

test("timers fire in order with their arguments, unless cleared", () => {
  const code = `const seen = [];
    setTimeout((a) => seen.push(a), 20, "second");
    setTimeout(() => seen.push("first"));
    clearTimeout(setTimeout(() => seen.push("cleared"), 5));
    queueMicrotask(() => seen.push("microtask"));
    await new Promise((wake) => setTimeout(wake, 1000));
    return [seen, Date.now()]`;
  expect(result(code)).toEqual([["microtask", "first", "second"], NOW + 1000]);
});

test("time and chance come only from the events, with or without preparing first", () => {
  const code = `const weak = new WeakRef({});
    await tools.a.b();
    for (let i = 0; i < 50000; i++) ({ i });
    return [Math.random(), crypto.randomUUID(), Date.now(), new Date(), weak.deref()]`;
  const first = run(code);
  expect(first.result[1]).toMatch(
    /^[\da-f]{8}-[\da-f]{4}-4[\da-f]{3}-[89ab][\da-f]{3}-[\da-f]{12}$/,
  );
  expect(first.result.slice(2)).toEqual([NOW + 1, new Date(NOW + 1).toISOString(), {}]);
  expect(result("", { prepared: first.prepared })).toEqual(first.result);
  expect(result(code, { seed: 2 })[0]).not.toBe(first.result[0]);
});

test("the generator is ChaCha20, so that paused runs replay on later releases", () => {
  // The key stream of an all-zero key starts 76 b8 e0 ad a0 f1 3d 90 (RFC 8439, appendix A.1).
  expect(result("Math.random()", { seed: 0 })).toBe(Number(0x903df1a0ade0b876n >> 11n) / 2 ** 53);
});
