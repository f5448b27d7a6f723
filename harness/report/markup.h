/* The XML and HTML reports. */
#ifndef RC_REPORT_MARKUP_H
#define RC_REPORT_MARKUP_H

#include <cJSON.h>

#include "base/buf.h"

/* Adds any bytes as the content of an element or a quoted attribute, in XML 1.0 or HTML. Newlines
 * stay; other control characters and stray bytes become \xNN. */
void rc_put_markup(rc_buf *out, const char *text);
/* The same for a phrase that was gathered in `phrase`, which it empties. */
void rc_flush_markup(rc_buf *out, rc_buf *phrase);

/* With `strict`, an unreached run is a failure. */
void rc_put_junit(rc_buf *out, const cJSON *report, bool strict);
void rc_put_html(rc_buf *out, const cJSON *report, bool strict);
/* One run's lanes and life bars, for the HTML page. */
void rc_put_timeline(rc_buf *out, const cJSON *run);
/* The HTML page's style sheet. */
extern const char rc_page_style[];

#endif
