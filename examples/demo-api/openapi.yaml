openapi: 3.1.0
info:
  title: Demo bicycle parts shop
  version: "1"
  description: Products, stock and orders of a small shop. Prices are in euro cents.
servers:
  - url: /
security:
  - token: []
paths:
  /products:
    get:
      tags: [products]
      operationId: products/list
      summary: List products
      description: Lists the catalog in order of SKU.
      parameters:
        - name: category
          in: query
          schema: { $ref: "#/components/schemas/Category" }
        - name: q
          in: query
          description: Text to find in the product's name.
          schema: { type: string }
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/cursor"
      responses:
        "200":
          description: A page of products.
          content:
            application/json:
              schema:
                type: object
                required: [items, nextCursor]
                properties:
                  items: { type: array, items: { $ref: "#/components/schemas/Product" } }
                  nextCursor: { $ref: "#/components/schemas/Cursor" }
        default: { $ref: "#/components/responses/Problem" }
  /products/{sku}:
    parameters:
      - $ref: "#/components/parameters/sku"
    get:
      tags: [products]
      operationId: products/get
      summary: Get a product
      responses:
        "200": { $ref: "#/components/responses/Product" }
        default: { $ref: "#/components/responses/Problem" }
    patch:
      tags: [products]
      operationId: products/update
      summary: Change a product's price, or take it off sale
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties:
                priceCents: { type: integer, minimum: 1 }
                onSale: { type: boolean }
      responses:
        "200": { $ref: "#/components/responses/Product" }
        default: { $ref: "#/components/responses/Problem" }
  /stock:
    get:
      tags: [stock]
      operationId: stock/list
      summary: List stock levels
      description: Shows the inventory, and which products are running low.
      parameters:
        - name: low
          in: query
          description: Only products at or below their reorder point.
          schema: { type: boolean }
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/cursor"
      responses:
        "200":
          description: A page of stock levels.
          content:
            application/json:
              schema:
                type: object
                required: [items, nextCursor]
                properties:
                  items: { type: array, items: { $ref: "#/components/schemas/StockLevel" } }
                  nextCursor: { $ref: "#/components/schemas/Cursor" }
        default: { $ref: "#/components/responses/Problem" }
  /stock/{sku}/adjustments:
    parameters:
      - $ref: "#/components/parameters/sku"
    post:
      tags: [stock]
      operationId: stock/adjust
      summary: Restock a product, or write stock off
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [change, reason]
              properties:
                change: { type: integer, description: Units to add. Negative to remove. }
                reason: { type: string, enum: [delivery, damage, recount] }
      responses:
        "201":
          description: The new level.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/StockLevel" }
        default: { $ref: "#/components/responses/Problem" }
  /orders:
    get:
      tags: [orders]
      operationId: orders/list
      summary: List orders
      description: Lists orders, oldest first.
      parameters:
        - name: status
          in: query
          schema: { $ref: "#/components/schemas/OrderStatus" }
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/cursor"
      responses:
        "200":
          description: A page of orders.
          content:
            application/json:
              schema:
                type: object
                required: [items, nextCursor]
                properties:
                  items: { type: array, items: { $ref: "#/components/schemas/Order" } }
                  nextCursor: { $ref: "#/components/schemas/Cursor" }
        default: { $ref: "#/components/responses/Problem" }
    post:
      tags: [orders]
      operationId: orders/create
      summary: Place an order
      description: Creates an open order, and takes its units out of the available stock.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [city, lines]
              properties:
                city: { type: string, description: Where the order goes. }
                lines:
                  type: array
                  minItems: 1
                  items:
                    type: object
                    required: [sku, quantity]
                    properties:
                      sku: { type: string }
                      quantity: { type: integer, minimum: 1 }
      responses:
        "201": { $ref: "#/components/responses/Order" }
        default: { $ref: "#/components/responses/Problem" }
  /orders/{id}:
    parameters:
      - $ref: "#/components/parameters/id"
    get:
      tags: [orders]
      operationId: orders/get
      summary: Get an order
      responses:
        "200": { $ref: "#/components/responses/Order" }
        default: { $ref: "#/components/responses/Problem" }
  /orders/{id}/shipment:
    parameters:
      - $ref: "#/components/parameters/id"
    post:
      tags: [orders]
      operationId: orders/ship
      summary: Mark an open order as shipped
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [service]
              properties:
                service: { $ref: "#/components/schemas/Service" }
      responses:
        "200": { $ref: "#/components/responses/Order" }
        default: { $ref: "#/components/responses/Problem" }
  /orders/{id}/cancellation:
    parameters:
      - $ref: "#/components/parameters/id"
    post:
      tags: [orders]
      operationId: orders/cancel
      summary: Cancel an open order
      description: Its units return to the available stock.
      responses:
        "200": { $ref: "#/components/responses/Order" }
        default: { $ref: "#/components/responses/Problem" }
components:
  securitySchemes:
    token: { type: http, scheme: bearer }
  parameters:
    sku: { name: sku, in: path, required: true, schema: { type: string }, example: CHN-110 }
    id: { name: id, in: path, required: true, schema: { type: integer }, example: 1001 }
    limit:
      name: limit
      in: query
      schema: { type: integer, minimum: 1, maximum: 100, default: 10 }
    cursor:
      name: cursor
      in: query
      description: The `nextCursor` of the page before.
      schema: { type: string }
  responses:
    Product:
      description: The product.
      content:
        application/json:
          schema: { $ref: "#/components/schemas/Product" }
    Order:
      description: The order.
      content:
        application/json:
          schema: { $ref: "#/components/schemas/Order" }
    Problem:
      description: Why the request was refused.
      content:
        application/json:
          schema:
            type: object
            required: [message]
            properties:
              message: { type: string }
  schemas:
    Cursor: { type: [string, "null"], description: Null on the last page. }
    Category: { type: string, enum: [brakes, drivetrain, lights, tools, wheels] }
    OrderStatus: { type: string, enum: [open, shipped, cancelled] }
    Service: { type: string, enum: [standard, express] }
    Product:
      type: object
      required: [sku, name, category, priceCents, onSale]
      properties:
        sku: { type: string }
        name: { type: string }
        category: { $ref: "#/components/schemas/Category" }
        priceCents: { type: integer }
        onSale: { type: boolean, description: False when it cannot be ordered. }
    StockLevel:
      type: object
      required: [sku, available, reorderPoint]
      properties:
        sku: { type: string }
        available: { type: integer, description: Units that no order has taken. }
        reorderPoint: { type: integer }
    Order:
      type: object
      required: [id, status, city, lines, totalCents, placedAt]
      properties:
        id: { type: integer }
        status: { $ref: "#/components/schemas/OrderStatus" }
        city: { type: string }
        lines:
          type: array
          items:
            type: object
            required: [sku, quantity, priceCents]
            properties:
              sku: { type: string }
              quantity: { type: integer }
              priceCents: { type: integer, description: The price of one unit when ordered. }
        totalCents: { type: integer }
        placedAt: { type: string, format: date-time }
        service: { $ref: "#/components/schemas/Service" }
