#include "registration.h"

#include <stdlib.h>

void registrations_add(struct registration **list, MQHOBJ hobj, const MQCBD *cbd) {
  registrations_remove(list, hobj);
  struct registration *added = malloc(sizeof *added);
  if (added != NULL) {
    *added = (struct registration){hobj, cbd->CallbackFunction, cbd->CallbackArea, *list};
    *list = added;
  }
}

void registrations_remove(struct registration **list, MQHOBJ hobj) {
  for (; *list != NULL; list = &(*list)->next) {
    if ((*list)->hobj == hobj) {
      struct registration *removed = *list;
      *list = removed->next;
      free(removed);
      return;
    }
  }
}

void registrations_free(struct registration *list) {
  while (list != NULL) {
    registrations_remove(&list, list->hobj);
  }
}
