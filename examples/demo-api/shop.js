// The shop's rules, and its state, which lives in memory.

import { ORDERS, PRODUCTS } from "./data.js";

const FIRST_ORDER = 1001;
const HOUR_MS = 3_600_000;

/** @typedef {{ sku: string, quantity: number, priceCents: number }} Line */
/** @typedef {{ id: number, status: string, city: string, lines: Line[], totalCents: number, placedAt: string, service?: string }} Order */
/** @typedef {Record<string, unknown>} Body */

export class Refusal extends Error {
  /**
   * @param {number} status
   * @param {string} message
   */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/**
 * @param {unknown} condition
 * @param {number} status
 * @param {string} message
 * @returns {asserts condition}
 */
export function demand(condition, status, message) {
  if (!condition) throw new Refusal(status, message);
}

/**
 * @param {unknown} value
 * @returns {value is number}
 */
const isWhole = (value) => Number.isSafeInteger(value);

export class Shop {
  products = PRODUCTS.map(([sku, name, category, priceCents]) => {
    return { sku, name, category, priceCents, onSale: true };
  });
  stock = PRODUCTS.map(([sku, , , , available, reorderPoint]) => ({
    sku,
    available,
    reorderPoint,
  }));
  /** @type {Order[]} */
  orders = [];

  constructor() {
    for (const [hoursAgo, status, city, quantities] of ORDERS) {
      const order = this.#record(city, Object.entries(quantities), Date.now() - hoursAgo * HOUR_MS);
      Object.assign(order, { status }, status === "shipped" && { service: "standard" });
    }
  }

  /** @param {string} sku */
  product(sku) {
    return bySku(this.products, sku);
  }

  /** @param {string} id */
  order(id) {
    const order = this.orders.find((order) => `${order.id}` === id);
    demand(order, 404, `There is no order ${id}.`);
    return order;
  }

  /**
   * @param {string} sku
   * @param {Body} body
   */
  updateProduct(sku, body) {
    const product = this.product(sku);
    const { priceCents = product.priceCents, onSale = product.onSale } = body;
    demand(isWhole(priceCents) && priceCents > 0, 422, "priceCents must be a positive integer.");
    demand(typeof onSale === "boolean", 422, "onSale must be true or false.");
    return Object.assign(product, { priceCents, onSale });
  }

  /**
   * @param {string} sku
   * @param {Body} body
   */
  adjustStock(sku, { change, reason }) {
    const level = bySku(this.stock, sku);
    demand(isWhole(change), 422, "change must be an integer.");
    const isReason = reason === "delivery" || reason === "damage" || reason === "recount";
    demand(isReason, 422, "reason must be delivery, damage or recount.");
    demand(level.available + change >= 0, 409, `Only ${level.available} of ${sku} are available.`);
    level.available += change;
    return level;
  }

  /** @param {Body} body */
  placeOrder({ city, lines }) {
    demand(typeof city === "string" && city, 422, "city is required.");
    demand(Array.isArray(lines) && lines.length > 0, 422, "lines must have at least one item.");
    /** @type {Map<string, number>} */
    const quantities = new Map();
    for (const line of lines) {
      const { sku, quantity } = line ?? {};
      demand(isWhole(quantity) && quantity > 0, 422, "quantity must be a positive integer.");
      demand(this.product(sku).onSale, 409, `${sku} is not on sale.`);
      const wanted = (quantities.get(sku) ?? 0) + quantity;
      const { available } = bySku(this.stock, sku);
      demand(wanted <= available, 409, `Only ${available} of ${sku} are available.`);
      quantities.set(sku, wanted);
    }
    for (const [sku, quantity] of quantities) bySku(this.stock, sku).available -= quantity;
    return this.#record(city, [...quantities], Date.now());
  }

  /**
   * @param {string} id
   * @param {Body} body
   */
  shipOrder(id, { service }) {
    const order = this.#openOrder(id);
    demand(
      service === "standard" || service === "express",
      422,
      "service must be standard or express.",
    );
    return Object.assign(order, { status: "shipped", service });
  }

  /** @param {string} id */
  cancelOrder(id) {
    const order = this.#openOrder(id);
    for (const { sku, quantity } of order.lines) bySku(this.stock, sku).available += quantity;
    return Object.assign(order, { status: "cancelled" });
  }

  /** @param {string} id */
  #openOrder(id) {
    const order = this.order(id);
    demand(order.status === "open", 409, `Order ${id} is already ${order.status}.`);
    return order;
  }

  /**
   * @param {string} city
   * @param {[string, number][]} quantities
   * @param {number} time
   */
  #record(city, quantities, time) {
    const lines = quantities.map(([sku, quantity]) => {
      return { sku, quantity, priceCents: this.product(sku).priceCents };
    });
    const order = {
      id: FIRST_ORDER + this.orders.length,
      status: "open",
      city,
      lines,
      totalCents: lines.reduce((total, line) => total + line.quantity * line.priceCents, 0),
      placedAt: new Date(time).toISOString(),
    };
    this.orders.push(order);
    return order;
  }
}

/**
 * @template {{ sku: string }} T
 * @param {T[]} records
 * @param {string} sku
 */
function bySku(records, sku) {
  const record = records.find((record) => record.sku === sku);
  demand(record, 404, `There is no product ${sku}.`);
  return record;
}
