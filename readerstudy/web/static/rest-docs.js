// The API's documentation, from the Swagger UI that is installed with the server.

import { csrfToken } from "./api.js";
import { find } from "./dom.js";

const place = find("#documentation");
/** @type {any} */ (window).SwaggerUIBundle({
  domNode: place,
  url: place.dataset.schema,
  docExpansion: "list",
  defaultModelsExpandDepth: 0,
  // Both would otherwise reach outside: to a validator, and for inline styles.
  validatorUrl: null,
  syntaxHighlight: false,
  requestInterceptor: (/** @type {{headers: object}} */ request) => {
    Object.assign(request.headers, { "X-CSRFToken": csrfToken() });
    return request;
  },
});
