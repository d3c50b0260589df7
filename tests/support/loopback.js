// Preloaded into other people's servers, which would listen on every interface.
import { Server } from "node:net";

const { listen } = Server.prototype;

Server.prototype.listen = function (port, ...rest) {
  const onListening = rest.find((argument) => typeof argument === "function");
  this.once("listening", () => process.send?.(this.address().port));
  return listen.call(this, Number(port?.port ?? port), "127.0.0.1", onListening);
};
