// What the shop holds when it starts.

/** @type {[sku: string, name: string, category: string, priceCents: number, available: number, reorderPoint: number][]} */
export const PRODUCTS = [
  ["BRK-010", "Disc brake pads, resin", "brakes", 1190, 64, 30],
  ["BRK-020", "Disc brake pads, sintered", "brakes", 1890, 9, 20],
  ["BRK-160", "Brake rotor, 160 mm, centre lock", "brakes", 2790, 31, 10],
  ["BRK-180", "Brake rotor, 180 mm, six bolt", "brakes", 3190, 18, 10],
  ["BRK-300", "Brake cable set, stainless", "brakes", 1450, 47, 15],
  ["CHN-110", "Chain, 11-speed, 116 links", "drivetrain", 2990, 4, 15],
  ["CHN-120", "Chain, 12-speed, 126 links", "drivetrain", 4290, 26, 15],
  ["CST-134", "Cassette, 11-speed, 11-34", "drivetrain", 6490, 14, 6],
  ["CST-151", "Cassette, 12-speed, 10-51", "drivetrain", 10900, 7, 4],
  ["LGT-040", "Rear light, 40 lumens, USB-C", "lights", 2490, 52, 20],
  ["LGT-800", "Front light, 800 lumens, USB-C", "lights", 5990, 0, 10],
  ["LGT-900", "Dynamo headlight, 100 lux", "lights", 8990, 11, 5],
  ["PDL-200", "Flat pedals, composite", "drivetrain", 4490, 22, 8],
  ["TOL-010", "Tyre levers, set of three", "tools", 490, 140, 40],
  ["TOL-120", "Multi-tool, 12 functions", "tools", 2290, 38, 12],
  ["TOL-240", "Torque wrench, 2-24 Nm", "tools", 7990, 8, 3],
  ["TOL-300", "Floor pump with gauge", "tools", 3990, 17, 6],
  ["TUB-028", "Inner tube, 700 x 25-32, Presta 60 mm", "wheels", 690, 35, 60],
  ["TUB-290", "Inner tube, 29 x 2.1-2.4, Presta 40 mm", "wheels", 790, 88, 40],
  ["TYR-028", "Road tyre, 700 x 28, folding", "wheels", 4690, 42, 16],
  ["TYR-040", "Gravel tyre, 700 x 40, tubeless", "wheels", 5490, 29, 12],
  ["TYR-240", "Trail tyre, 29 x 2.4, tubeless", "wheels", 6290, 19, 10],
  ["WHL-050", "Tubeless sealant, 500 ml", "wheels", 1590, 44, 15],
  ["WHL-060", "Rim tape, 25 mm, 10 m", "wheels", 1290, 27, 10],
];

/** @type {[hoursAgo: number, status: string, city: string, quantities: Record<string, number>][]} */
export const ORDERS = [
  [310, "shipped", "Utrecht", { "TYR-028": 2, "TUB-028": 4 }],
  [288, "shipped", "Lyon", { "CHN-110": 1, "CST-134": 1 }],
  [261, "shipped", "Graz", { "LGT-800": 1, "LGT-040": 1 }],
  [240, "cancelled", "Porto", { "TOL-240": 1 }],
  [214, "shipped", "Ghent", { "BRK-020": 4, "BRK-160": 2 }],
  [190, "shipped", "Tampere", { "TYR-040": 2, "WHL-050": 1, "WHL-060": 1 }],
  [166, "shipped", "Bologna", { "CHN-110": 6, "TUB-028": 20 }],
  [139, "shipped", "Leipzig", { "LGT-900": 1 }],
  [118, "shipped", "Girona", { "TYR-028": 4, "BRK-010": 4 }],
  [97, "open", "Innsbruck", { "TYR-240": 2, "BRK-180": 2, "BRK-020": 2 }],
  [74, "shipped", "Utrecht", { "TOL-300": 1, "TOL-010": 2 }],
  [52, "cancelled", "Cork", { "CST-151": 1, "CHN-120": 1 }],
  [30, "open", "Ljubljana", { "PDL-200": 1, "TOL-120": 1 }],
  [21, "open", "Lyon", { "LGT-800": 2 }],
  [3, "open", "Tartu", { "TUB-290": 6, "TOL-010": 1 }],
];
